#include "jail/capabilities.h"

#include <cap-ng.h>
#include <errno.h>
#include <sys/prctl.h>

int capabilities_drop(struct error *err)
{
	/* The ambient set cannot hold what the permitted set lacks, so it empties with that. */
	capng_clear(CAPNG_SELECT_BOTH);
	if (capng_lock() < 0 || capng_apply(CAPNG_SELECT_BOTH) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_set(err, errno, "drop the jail's capabilities");
	return 0;
}
