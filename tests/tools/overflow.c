/* Built as init is. overflow CALL SIZE has that call write so many bytes to a buffer of eight. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not on the stack, where the canary would notice too. */
static char buffer[8];

static int fill(const char *call, size_t size)
{
	static const char text[] = "more than the buffer holds";

	if (!strcmp(call, "memcpy"))
		return memcpy(buffer, text, size) != NULL;
	if (!strcmp(call, "memmove"))
		return memmove(buffer, text, size) != NULL;
	if (!strcmp(call, "mempcpy"))
		return mempcpy(buffer, text, size) != NULL;
	if (!strcmp(call, "memset"))
		return memset(buffer, 'x', size) != NULL;
	if (!strcmp(call, "read"))
		return read(open("/proc/self/exe", O_RDONLY), buffer, size) > 0;
	if (!strcmp(call, "readlinkat"))
		return readlinkat(AT_FDCWD, "/proc/self/exe", buffer, size) > 0;
	return snprintf(buffer, size, "%s", call) > 0;
}

int main(int argc, char **argv)
{
	return argc == 3 && fill(argv[1], strtoul(argv[2], NULL, 10)) && *buffer ? 0 : 2;
}
