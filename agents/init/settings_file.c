#include "agents/init/settings_file.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"

#define SETTINGS_LIMIT (16 << 20)

json_t *settings_file_read(const struct agent *agent, const char *directory, struct error *err)
{
	const char *file = pool_printf("%s/%s", directory, agent->file);
	AUTO_FD int fd = open_regular(AT_FDCWD, file);
	AUTO(bytes_free) struct bytes content = { 0 };

	if (fd < 0 && errno == ENOENT)
		return json_object();
	if (fd < 0 && errno == ELOOP) {
		error_fill(err, 0,
			   "%s is reached by a link, which could lead anywhere; add the hook to "
			   "its target yourself, or put the file itself there",
			   file);
		return NULL;
	}
	if (fd < 0 || read_all(fd, SETTINGS_LIMIT, &content) < 0) {
		error_fill(err, errno, "read %s", file);
		return NULL;
	}

	json_t *settings =
		claude_parse(file, content.data, content.size, JSON_REJECT_DUPLICATES, err);

	if (!settings && agent->id == AGENT_GEMINI && strchr(content.data, '/'))
		error_append(
			err,
			"remand does not edit a file that has comments, since they would be lost");
	return settings;
}

static int replace(int directory_fd, const char *name, const char *scratch, const char *text)
{
	struct stat old;
	bool existed = fstatat(directory_fd, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
	AUTO_FD int fd = openat(directory_fd, scratch, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				existed ? 0600 : 0666);

	if (fd < 0 || write_all(fd, text, strlen(text)) < 0 ||
	    (existed && fchmod(fd, old.st_mode & ACCESSPERMS) < 0) || fsync(fd) < 0)
		return -1;
	return renameat(directory_fd, scratch, directory_fd, name);
}

int settings_file_write(const struct agent *agent, const char *directory, const char *text,
			struct error *err)
{
	const char *scratch = pool_printf("%s.remand-%d", agent->file, getpid());

	if (mkdir(directory, 0777) < 0 && errno != EEXIST)
		return error_set(err, errno, "make %s", directory);

	AUTO_FD int directory_fd = open_directory(AT_FDCWD, directory);

	if (directory_fd >= 0 && replace(directory_fd, agent->file, scratch, text) == 0)
		return 0;
	error_fill(err, errno, "write %s/%s", directory, agent->file);
	unlinkat(directory_fd, scratch, 0);
	return -1;
}
