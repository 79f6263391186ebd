#include "keeper/service.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "host/helper.h"
#include "host/namespace.h"
#include "host/wait.h"

#define SOCKET_NAME "socket"
#define LOCK_NAME "mounted"
#define RETRY_US 1000

static int open_socket(const char *path, int (*attach)(int, const struct sockaddr *, socklen_t))
{
	AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return fd < 0 || attach(fd, (struct sockaddr *)&address, sizeof(address)) < 0
		       ? -1
		       : fd_take(&fd);
}

/* By descriptor, since the path may be too long for an address. A review could put a link there. */
static int dial(int directory_fd)
{
	AUTO_FD int fd = open_without_links(directory_fd, SOCKET_NAME, O_PATH);

	return fd < 0 ? -1 : open_socket(path_of_fd(fd).text, connect);
}

int (*service_dial)(int directory_fd) = dial;

int service_dial_at(const char *directory)
{
	AUTO_FD int directory_fd = open_directory(AT_FDCWD, directory);

	return service_dial(directory_fd);
}

static bool is_lock_of(const char *directory, int lock_fd)
{
	AUTO_FREE char *path = path_join(directory, LOCK_NAME);
	struct stat locked, present;

	return fstat(lock_fd, &locked) == 0 && stat(path, &present) == 0 &&
	       same_inode(&locked, &present);
}

bool service_is_in_place(const char *directory)
{
	return is_lock_of(directory, SERVICE_LOCK_FD);
}

static uint64_t hash_context(void)
{
	struct rlimit limits[RLIM_NLIMITS] = { 0 };
	int most_groups = MAX(getgroups(0, NULL), 0);
	AUTO_FREE gid_t *groups = xzalloc((most_groups + 1) * sizeof(*groups));
	AUTO(bytes_free) struct bytes cgroup = { 0 };

	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		getrlimit(resource, &limits[resource]);
	if (getgroups(most_groups, groups) >= 0)
		groups[most_groups] = getegid();
	read_file(AT_FDCWD, "/proc/self/cgroup", SIZE_MAX, &cgroup);
	return mount_view_number() + stable_hash(limits, sizeof(limits)) +
	       stable_hash(groups, (most_groups + 1) * sizeof(*groups)) +
	       stable_hash(cgroup.data, cgroup.size);
}

uint64_t service_context(void)
{
	static uint64_t context;

	context = context ?: hash_context();
	return context;
}

/* Leaves `*lock_fd` alone if the lock is another's, or gc has removed the directory meanwhile. */
static int try_lock(const char *directory, int directory_fd, int *lock_fd, struct error *err)
{
	AUTO_FD int fd =
		openat(directory_fd, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK || errno == ENOENT
			       ? 0
			       : error_set(err, errno, "lock %s", directory);
	if (is_lock_of(directory, fd))
		*lock_fd = fd_take(&fd);
	return 0;
}

/* service_contact, which also returns the directory. */
static int contact(const char *directory, int *lock_fd, int *socket_fd, struct error *err)
{
	*lock_fd = *socket_fd = -1;
	for (struct wait wait = { "another remand to finish with this draft", directory };;
	     usleep(RETRY_US)) {
		AUTO_FD int fd = make_directories(AT_FDCWD, directory, err);

		if (fd < 0)
			return -1;
		if ((*socket_fd = service_dial(fd)) >= 0)
			return fd_take(&fd);
		if (errno != ENOENT && errno != ECONNREFUSED)
			return error_set(err, errno, "reach the keeper or remand-ns of %s",
					 directory);
		if (try_lock(directory, fd, lock_fd, err) < 0)
			return -1;
		if (*lock_fd >= 0)
			return fd_take(&fd);
		if (wait_go_on(&wait, err) < 0)
			return -1;
	}
}

int service_contact(const char *directory, int *lock_fd, int *socket_fd, struct error *err)
{
	AUTO_FD int directory_fd = contact(directory, lock_fd, socket_fd, err);

	return directory_fd < 0 ? -1 : 0;
}

static int start(const struct service *service, int listener_fd, int lock_fd, struct error *err)
{
	AUTO_FD int input_fd = memfd_create("input", MFD_CLOEXEC);
	const int fds[] = {
		input_fd, -1, -1, [SERVICE_LISTENER_FD] = listener_fd, [SERVICE_LOCK_FD] = lock_fd,
	};
	struct strings argv = { 0 };

	if (input_fd < 0 || pwrite(input_fd, service->input.data, service->input.size, 0) !=
				    (ssize_t)service->input.size)
		return error_set(err, errno, "prepare to run %s", service->program);
	POOL_ADD(&argv, helper_find(service->program, err));
	if (!*argv.items)
		return -1;
	POOL_ADD(&argv, service->directory);
	LIST_FOR_EACH (argument, &service->arguments)
		POOL_ADD(&argv, *argument);
	POOL_ADD(&argv, NULL);

	struct spawn spawn = { argv.items, (char *[]){ NULL }, fds, ARRAY_LENGTH(fds), true };

	return process_spawn(&spawn, err) < 0 ? -1 : 0;
}

int service_connect(const struct service *service, struct error *err)
{
	AUTO_FD int lock_fd = -1;
	AUTO_FD int socket_fd = -1;
	AUTO_FD int directory_fd = contact(service->directory, &lock_fd, &socket_fd, err);

	if (lock_fd < 0)
		return fd_take(&socket_fd);

	/* The socket listens before the service exists, so nobody has to wait for it to come up. */
	unlinkat(directory_fd, SOCKET_NAME, 0);

	AUTO_FD int listener_fd =
		open_socket(pool_printf("%s/" SOCKET_NAME, path_of_fd(directory_fd).text), bind);

	if (listener_fd < 0 || listen(listener_fd, SOMAXCONN) < 0 ||
	    (socket_fd = service_dial(directory_fd)) < 0)
		return error_set(err, errno, "make a socket in %s", service->directory);
	return start(service, listener_fd, lock_fd, err) < 0 ? -1 : fd_take(&socket_fd);
}
