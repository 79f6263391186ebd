#include "jail/stdio/streams.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "host/namespace.h"
#include "jail/stdio/pty.h"

static const char *const stream_names[] = { "stdin", "stdout", "stderr" };

static bool is_anonymous_pipe(int fd)
{
	struct statfs file_system;

	return fstatfs(fd, &file_system) == 0 && file_system.f_type == PIPEFS_MAGIC;
}

static const char *jail_device_like(const struct plan *plan, const struct stat *status)
{
	struct stat device;

	LIST_FOR_EACH (mount, &plan->mounts)
		if (S_ISCHR(status->st_mode) && mount->kind == MOUNT_DEVICE &&
		    !streq(mount->path, "/dev/tty") && stat(mount->source, &device) == 0 &&
		    device.st_rdev == status->st_rdev)
			return mount->path;
	return NULL;
}

/* NULL if the file was deleted, or is one that only whoever opened it may open. */
static const char *path_to_reopen(int fd, const struct stat *status)
{
	char *path = read_link(AT_FDCWD, path_of_fd(fd).text);
	struct stat found;

	if (!path)
		return NULL;
	pool_keep(path);
	if (lstat(path, &found) < 0 || !same_inode(&found, status))
		return NULL;
	return access(path, S_ISFIFO(status->st_mode) ? R_OK | W_OK : R_OK) == 0 ? path : NULL;
}

static int relay_through_pipe(struct stream *stream, int fd, struct error *err)
{
	bool inward = fd == STDIN_FILENO;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[inward], F_SETFL, O_NONBLOCK) < 0)
		return error_set(err, errno, "make a pipe for %s", stream_names[fd]);
	stream->fd = ends[!inward];
	stream->relay = inward ? relay_new(fd, ends[1]) : relay_new(ends[0], fd);
	stream->relay->jail_end = inward ? &stream->relay->to : &stream->relay->from;
	return 0;
}

static int prepare_stream(struct streams *streams, const struct plan *plan, enum stdin_way way,
			  int fd, struct error *err)
{
	struct stream *stream = &streams->standard[fd];
	struct stat status, of_stdout;

	*stream = (struct stream){ STREAM_PIPE, fd };
	if (fstat(fd, &status) < 0)
		return error_set(err, errno, "look at %s", stream_names[fd]);
	if (streams->terminal.is_stream[fd]) {
		stream->kind = STREAM_TERMINAL;
	} else if ((stream->path = jail_device_like(plan, &status))) {
		stream->kind = STREAM_DEVICE;
	} else if (fd == STDIN_FILENO) {
		bool is_fifo = S_ISFIFO(status.st_mode);

		/* For gVisor a pipe is opened again, which another user's cannot be. */
		if (is_fifo && (is_anonymous_pipe(fd) || !status.st_nlink) &&
		    (!plan->runsc || (is_anonymous_pipe(fd) && status.st_uid == geteuid())))
			return 0;
		if (way != STDIN_MAY_BE_FILE || (!is_fifo && !S_ISREG(status.st_mode)) ||
		    !(stream->path = path_to_reopen(fd, &status)))
			return relay_through_pipe(stream, fd, err);
		stream->kind = STREAM_FILE;
	} else if (fd == STDERR_FILENO && streams->standard[STDOUT_FILENO].relay &&
		   fstat(STDOUT_FILENO, &of_stdout) == 0 && same_inode(&status, &of_stdout)) {
		/* One pipe for both keeps their order. */
		stream->fd = streams->standard[STDOUT_FILENO].fd;
	} else if (!is_anonymous_pipe(fd) || status.st_uid != geteuid()) {
		/* /dev/stdout could not open another user's pipe. */
		return relay_through_pipe(stream, fd, err);
	}
	return 0;
}

static void find_named_pipes(struct streams *streams, const char *argument, const char *prefix)
{
	for (const char *at = argument; (at = strstr(at, prefix)); at++) {
		long fd = strtol(at + strlen(prefix), NULL, 10);

		/* All of remand's own are close-on-exec, and what was inherited is not. */
		if (fd > STDERR_FILENO && fd < INT_MAX && fcntl(fd, F_GETFD) == 0 &&
		    is_anonymous_pipe(fd))
			POOL_ADD(&streams->named_pipes, fd);
	}
}

int streams_prepare(struct streams *streams, const struct plan *plan, enum stdin_way way,
		    struct error *err)
{
	*streams = (struct streams){ 0 };
	terminal_find(&streams->terminal);
	streams->terminal.may_write_clipboard = plan->clipboard;
	LIST_FOR_EACH (argument, &plan->command) {
		find_named_pipes(streams, *argument, "/dev/fd/");
		find_named_pipes(streams, *argument, "/proc/self/fd/");
	}
	for (int fd = 0; fd < 3; fd++)
		if (prepare_stream(streams, plan, way, fd, err) < 0)
			return -1;

	/* Only one terminal is joined to the pty. A second one gets a pipe, but is no less at risk.
	 */
	if (streams->standard[STDERR_FILENO].relay && isatty(STDERR_FILENO))
		streams->second_filter = terminal_filter_new(streams->standard[STDERR_FILENO].relay,
							     plan->clipboard);
	return 0;
}

int streams_open_stdin_file(struct streams *streams, struct error *err)
{
	struct stream *stream = &streams->standard[STDIN_FILENO];
	struct stat given, opened;

	if (stream->kind != STREAM_FILE)
		return 0;

	AUTO_FD int file = open_without_links(AT_FDCWD, stream->path, O_PATH);

	if (file < 0 || fstat(file, &opened) < 0 || fstat(STDIN_FILENO, &given) < 0)
		return error_set(err, errno, "open stdin, %s", stream->path);
	if (!same_inode(&given, &opened))
		return error_set(err, 0, "stdin, %s, was replaced just now; try again",
				 stream->path);

	AUTO_FD int view = mount_clone(file, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOEXEC);
	/* A FIFO whose writer has gone would wait for the next one. */
	AUTO_FD int writer =
		S_ISFIFO(given.st_mode) ? open(path_of_fd(file).text, O_RDWR | O_CLOEXEC) : -1;

	if (view < 0 || (S_ISFIFO(given.st_mode) && writer < 0) ||
	    (stream->fd = open(path_of_fd(view).text, O_RDONLY | O_CLOEXEC)) < 0)
		return error_set(err, errno, "open stdin, %s, read-only", stream->path);
	lseek(stream->fd, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
	return 0;
}

int streams_open(const struct streams *streams, struct channel_fds *for_jail,
		 struct channel_fds *for_launcher, struct error *err)
{
	AUTO_FD int slave = -1;

	if (streams->terminal.fd >= 0) {
		slave = pty_make(&for_launcher->items[for_launcher->count++], err);
		if (slave < 0)
			return -1;
	}
	for (int fd = 0; fd < 3; fd++) {
		const struct stream *stream = &streams->standard[fd];
		int source = stream->kind == STREAM_TERMINAL ? slave : stream->fd;
		int end = stream->kind == STREAM_DEVICE
				  ? open_without_links(AT_FDCWD, stream->path,
						       fd ? O_WRONLY : O_RDONLY)
				  : fcntl(source, F_DUPFD_CLOEXEC, 0);

		if (end < 0)
			return error_set(err, errno, "give the jail its %s", stream_names[fd]);
		for_jail->items[for_jail->count++] = end;
	}
	return 0;
}

int streams_find_terminal(const struct streams *streams)
{
	for (int fd = 0; fd < 3; fd++)
		if (streams->standard[fd].kind == STREAM_TERMINAL)
			return fd;
	return -1;
}

int stdin_to_allow(int fd)
{
	return is_anonymous_pipe(fd) ? -1 : fd;
}

int streams_close_others(const struct streams *streams, struct error *err)
{
	if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		return error_set(err, errno, "close the caller's descriptors");
	LIST_FOR_EACH (fd, &streams->named_pipes)
		fcntl(*fd, F_SETFD, 0);
	return 0;
}

int streams_connect(struct streams *streams, struct channel_fds *from_jail, struct error *err)
{
	size_t has_pty = streams->terminal.fd >= 0;

	if (from_jail->count != has_pty)
		return error_set(err, EMFILE, "receive the jail's streams");
	if (has_pty)
		terminal_connect(&streams->terminal, from_jail->items[0]);
	from_jail->count = 0;

	/* The jail's end of stdin stays open here, to tell at the end how much was left unread. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (streams->standard[fd].relay)
			fd_close(&streams->standard[fd].fd);
	return 0;
}

int streams_interests(struct streams *streams, struct pollfd interests[STREAM_POLL_COUNT])
{
	for (int fd = 0; fd < 3; fd++)
		interests[fd] = relay_interest(streams->standard[fd].relay);
	return terminal_prepare(&streams->terminal, interests + 3);
}

void streams_serve(struct streams *streams, const struct pollfd interests[STREAM_POLL_COUNT])
{
	for (int fd = 0; fd < 3; fd++)
		if (interests[fd].revents)
			relay_step(streams->standard[fd].relay);
	terminal_serve(&streams->terminal, interests + 3);
}

static void give_back_input(const struct stream *input)
{
	int in_pipe = 0;

	if (input->kind == STREAM_FILE)
		lseek(STDIN_FILENO, lseek(input->fd, 0, SEEK_CUR), SEEK_SET);
	else if (input->relay && ioctl(input->fd, FIONREAD, &in_pipe) == 0)
		lseek(STDIN_FILENO, -(off_t)(in_pipe + relay_backlog(input->relay)), SEEK_CUR);
}

int streams_finish(struct streams *streams, struct error *err)
{
	int result = 0;

	give_back_input(&streams->standard[STDIN_FILENO]);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		struct relay *relay = streams->standard[fd].relay;

		relay_drain(relay);

		/* A reader that has had enough is no failure. A full disk is. */
		if (relay && relay->write_error && relay->write_error != EPIPE &&
		    relay->write_error != ECONNRESET)
			result = error_set(err, relay->write_error, "write the command's %s",
					   stream_names[fd]);
	}
	result |= terminal_filter_finish(streams->terminal.filter, err);
	return result | terminal_filter_finish(streams->second_filter, err);
}
