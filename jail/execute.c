#include "jail/execute.h"

#include <errno.h>
#include <unistd.h>

/* For a script with no #! line. glibc's execvp has a shell run it, and musl's does not. */
static const struct strings shell = WORDS("sh", "-c", "exec \"$0\" \"$@\"");

static char **as_vector(const struct strings *first, const struct strings *rest)
{
	const char **vector = pool_alloc((first->count + rest->count + 1) * sizeof(*vector));
	const char **end = vector;

	LIST_FOR_EACH (word, first)
		*end++ = *word;
	LIST_FOR_EACH (word, rest)
		*end++ = *word;
	return (char **)vector;
}

char **execute_prepare(const struct strings *command, const struct strings *environment)
{
	environ = as_vector(&(struct strings){ 0 }, environment);
	return as_vector(&shell, command);
}

int execute(char **prepared)
{
	execvp(prepared[shell.count], prepared + shell.count);
	if (errno == ENOEXEC)
		execv("/bin/sh", prepared);
	return errno;
}
