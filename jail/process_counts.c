#include "jail/process_counts.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

uint64_t proc_number_after(const char *path, const char *label)
{
	AUTO(bytes_free) struct bytes text = { 0 };
	const char *at =
		read_file(AT_FDCWD, path, 1 << 20, &text) < 0 ? NULL : strstr(text.data, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

/* `measure` gets the path of `entry` in each process's directory. */
static uint64_t sum_over_processes(int proc_fd, const char *entry,
				   uint64_t (*measure)(const char *path))
{
	AUTO(strings_free) struct heap_strings names = { 0 };
	uint64_t sum = 0;

	list_directory(proc_fd, &names);
	LIST_FOR_EACH (name, &names) {
		AUTO_FREE char *path = xprintf("%s/%s/%s", path_of_fd(proc_fd).text, *name, entry);

		if (isdigit((unsigned char)**name))
			sum += measure(path);
	}
	return sum;
}

static uint64_t count_subdirectories(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_nlink - 2 : 0;
}

uint64_t proc_count_threads(int proc_fd)
{
	return sum_over_processes(proc_fd, "task", count_subdirectories);
}

static uint64_t read_written_bytes(const char *path)
{
	return proc_number_after(path, "wchar: ");
}

uint64_t proc_count_written_bytes(int proc_fd)
{
	return sum_over_processes(proc_fd, "io", read_written_bytes);
}
