#include "overlay/txn/attributes.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/xattr.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "overlay/txn/attributes.pb-c.h"

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define NOBODY 65534

/* These vouch for the old content, or give it privileges. */
static const char *const tied_to_content[] = { "security.capability", "security.evm",
					       "security.ima" };

static int helper_fd = -1;
static pid_t helper;

static bool has_attribute(int fd, const char *name)
{
	/* The way through /proc is slow, and only an O_PATH descriptor needs it. */
	return fd >= 0 && (fgetxattr(fd, name, NULL, 0) >= 0 ||
			   (errno == EBADF && getxattr(path_of_fd(fd).text, name, NULL, 0) >= 0));
}

bool has_acl(int fd)
{
	return has_attribute(fd, ACCESS_ACL);
}

static int copy_attribute(int from_fd, const char *from, int fd, const char *name)
{
	static char value[XATTR_SIZE_MAX];
	ssize_t size = getxattr(path_of_fd(from_fd).text, from, value, sizeof(value));

	if (size < 0)
		return errno == ENODATA || errno == ENOTSUP ? 0 : -1;
	return setxattr(path_of_fd(fd).text, name, value, size, 0);
}

static int copy_all(int old_fd, int fd)
{
	static char names[XATTR_LIST_MAX];
	ssize_t size = listxattr(path_of_fd(old_fd).text, names, sizeof(names));

	if (size < 0)
		return errno == ENOTSUP ? 0 : -1;
	for (const char *name = names; name < names + size; name += strlen(name) + 1) {
		/* An ACL can take away the right to set the others, so it comes last. */
		if (streq(name, ACCESS_ACL) || strings_contain(&STRINGS_OF(tied_to_content), name))
			continue;
		/* A label that only the system may set is the system's to give. */
		if (copy_attribute(old_fd, name, fd, name) < 0 && errno != EPERM && errno != EACCES)
			return -1;
	}
	return copy_attribute(old_fd, ACCESS_ACL, fd, ACCESS_ACL);
}

static int inherit_acls(int directory_fd, int source_fd, int fd, bool is_directory)
{
	int default_fd = has_attribute(source_fd, DEFAULT_ACL) ? source_fd : directory_fd;

	if (is_directory && copy_attribute(default_fd, DEFAULT_ACL, fd, DEFAULT_ACL) < 0)
		return -1;
	return has_acl(source_fd) ? copy_attribute(source_fd, ACCESS_ACL, fd, ACCESS_ACL)
				  : copy_attribute(directory_fd, DEFAULT_ACL, fd, ACCESS_ACL);
}

/* The staging directory hands down the ACL of the project's top, which is not this file's. */
static int drop_acls(int fd)
{
	const char *const names[] = { ACCESS_ACL, DEFAULT_ACL };

	ARRAY_FOR_EACH (name, names)
		if (has_attribute(fd, *name) && removexattr(path_of_fd(fd).text, *name) < 0)
			return -1;
	return 0;
}

/* Anyone can keep a group of their own. */
static bool set_owner(int fd, uid_t owner, gid_t group)
{
	return fchownat(fd, "", owner, group, AT_EMPTY_PATH) == 0 ||
	       fchownat(fd, "", -1, group, AT_EMPTY_PATH) == 0;
}

static int carry_out(bool inherits, const struct channel_fds *fds)
{
	int fd = fds->items[0], model_fd = fds->items[1];
	int source_fd = fds->count > 2 ? fds->items[2] : -1;
	struct stat own, model;

	if (fstat(fd, &own) < 0 || fstat(model_fd, &model) < 0)
		return -1;
	if (inherits)
		set_owner(fd, -1, model.st_mode & S_ISGID ? model.st_gid : getegid());
	else
		set_owner(fd, model.st_uid, model.st_gid);
	if (S_ISLNK(own.st_mode))
		return 0;
	if (chmod(path_of_fd(fd).text, S_IRUSR | S_IWUSR) < 0 || drop_acls(fd) < 0 ||
	    (inherits ? inherit_acls(model_fd, source_fd, fd, S_ISDIR(own.st_mode))
		      : copy_all(model_fd, fd)) < 0)
		return -1;

	/* As with any chmod, the group's bits become the bound on what the ACL grants. */
	return chmod(path_of_fd(fd).text, own.st_mode & ALLPERMS);
}

static _Noreturn void serve(int socket_fd, int (*confine)(void))
{
	dup2(socket_fd, STDIN_FILENO);
	close_range(STDIN_FILENO + 1, ~0U, 0);
	for (bool goes_on = confine() == 0; goes_on;) {
		AUTO(channel_fds_close) struct channel_fds fds = { 0 };
		AUTO(message_free)
		AttributesOrder *order =
			channel_receive(STDIN_FILENO, &attributes_order__descriptor, &fds);
		AttributesReply reply = ATTRIBUTES_REPLY__INIT;

		if (!order || fds.count < 2)
			break;
		reply.error_code = carry_out(order->inherits, &fds) < 0 ? errno : 0;
		goes_on = channel_send(STDIN_FILENO, &reply.base, NULL) == 0;
	}
	_exit(0);
}

static void stop_helper(void)
{
	shutdown(helper_fd, SHUT_RDWR);
	process_wait(helper);
}

void attributes_start_helper(int (*confine)(void))
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;
	helper = fork();
	if (helper == 0)
		serve(ends[1], confine);
	close(ends[1]);
	helper_fd = ends[0];
	if (helper < 0)
		fd_close(&helper_fd);
	else
		atexit(stop_helper);
}

static int ask_helper(bool inherits, const struct channel_fds *fds)
{
	AttributesOrder order = ATTRIBUTES_ORDER__INIT;

	order.inherits = inherits;
	if (channel_send(helper_fd, &order.base, fds) < 0)
		return -1;

	AUTO(message_free)
	AttributesReply *reply = channel_receive(helper_fd, &attributes_reply__descriptor, NULL);

	if (reply)
		errno = reply->error_code;
	return reply && !reply->error_code ? 0 : -1;
}

static int have_done(bool inherits, const struct channel_fds *fds)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&turn);

	int result = (helper_fd < 0 ? carry_out : ask_helper)(inherits, fds);

	pthread_mutex_unlock(&turn);
	return result;
}

/* Only root has attributes that are not listed here, and ids with no number pass for nobody's. */
static bool attributes_are_plain(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
	       status.st_gid == getegid() && status.st_uid != 0 && status.st_uid != NOBODY &&
	       status.st_gid != NOBODY && listxattr(path_of_fd(fd).text, NULL, 0) == 0;
}

int attributes_copy(int old_fd, int fd)
{
	/* To ask the helper takes longer than all the rest of an apply. */
	if (attributes_are_plain(old_fd) && attributes_are_plain(fd))
		return 0;
	return have_done(false, &(struct channel_fds){ { fd, old_fd }, 2 });
}

int attributes_inherit(int directory_fd, int source_fd, int fd)
{
	return have_done(true, &(struct channel_fds){ { fd, directory_fd, source_fd },
						      2 + (source_fd >= 0) });
}
