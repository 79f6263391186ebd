#include "review/sensitive/top_names.h"

#include <fcntl.h>

#include "base/walk.h"
#include "overlay/version.h"
#include "review/sensitive/names.h"

static int list(const char *project, struct top_names *names)
{
	*names = (struct top_names){ 0 };
	WALK (entry, AT_FDCWD, project) {
		if (!entry->parent && walk_enter(entry) < 0)
			return -1;
		if (!entry->parent)
			continue;

		const char *name = pool_keep(xstrdup(entry->name));

		if (name_rule_for(name, true, NULL))
			POOL_ADD(&names->sensitive, name);
		if (entry->type == DT_DIR || entry->type == DT_UNKNOWN)
			POOL_ADD(&names->directories, name);
	}
	return 0;
}

struct top_names top_names_of(const char *project)
{
	static struct top_names names;
	static struct stat listed;
	static int64_t listed_at;
	int64_t now = ctime_now();
	struct stat status = { 0 };

	if (stat(project, &status) == 0 && listed_at && same_inode(&status, &listed) &&
	    nanoseconds(status.st_ctim) == nanoseconds(listed.st_ctim) &&
	    !ctime_is_since(nanoseconds(status.st_ctim), listed_at))
		return names;
	listed = status;
	listed_at = list(project, &names) == 0 ? now : 0;
	return names;
}
