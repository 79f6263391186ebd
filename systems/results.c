#include "systems/results.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/read.h"

#define LARGEST_FILE (128 << 10)

int step_outcome_fail(const struct step_outcome *outcome, struct error *err)
{
	*err = outcome->err;
	err->text[sizeof(err->text) - 1] = '\0';
	return *err->text ? -1 : error_set(err, 0, "a process of remand's was killed");
}

int variables_read(const char *path, struct strings *environment, struct error *err)
{
	AUTO_FD int fd = open_regular(AT_FDCWD, path);
	struct bytes list;

	if (fd < 0 || read_all(fd, LARGEST_FILE, &list) < 0)
		return error_set(err, errno, "read its environment");
	pool_keep(list.data);
	for (size_t at = 0; at < list.size; at += strlen(list.data + at) + 1)
		POOL_ADD(environment, list.data + at);
	return 0;
}

struct strings variables_with_path(struct strings environment)
{
	LIST_FOR_EACH (variable, &environment)
		if (starts_with(*variable, "PATH="))
			return environment;
	POOL_ADD(&environment, "PATH=" SYSTEM_PATH);
	return environment;
}
