#include "host/namespace.h"

#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

/* <sys/mount.h> has this, but cannot be included beside <linux/mount.h> everywhere. */
#define UMOUNT_DETACH 2

static bool file_starts_with(const char *path, const char *text)
{
	AUTO(bytes_free) struct bytes content = { 0 };

	return read_file(AT_FDCWD, path, 4096, &content) == 0 && starts_with(content.data, text);
}

/*
 * Ubuntu has the setting on for all, also in a container and for a remand that has its profile.
 * When it strikes, it either refuses the namespace with EACCES, or moves its maker to a profile
 * with no capabilities.
 */
static bool is_apparmors_doing(int code)
{
	AUTO(bytes_free) struct bytes label = { 0 };

	return file_starts_with("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n") &&
	       read_file(AT_FDCWD, "/proc/self/attr/current", 4096, &label) == 0 &&
	       (strstr(label.data, "unprivileged_userns") ||
		(code == EACCES && starts_with(label.data, "unconfined")));
}

static const char *cure_for(int code)
{
	if (code == ENOSPC)
		return file_starts_with("/proc/sys/user/max_user_namespaces", "0\n")
			       ? "user namespaces are switched off: sudo sysctl "
				 "user.max_user_namespaces=15000"
			       : "raise the user.max_*_namespaces settings with sysctl";
	if (code == EPERM && file_starts_with("/proc/sys/kernel/unprivileged_userns_clone", "0\n"))
		return "user namespaces are for root only: sudo sysctl "
		       "kernel.unprivileged_userns_clone=1";
	if (code != ENOSYS && is_apparmors_doing(code))
		return "AppArmor restricts user namespaces: give remand the profile shown under "
		       "APPARMOR in remand(1)";
	return "a container, chroot or jail around remand forbids this: run remand outside "
	       "it, or start Docker with --security-opt seccomp=unconfined "
	       "--security-opt apparmor=unconfined --security-opt systempaths=unconfined";
}

int namespaces_explain(struct error *err)
{
	if (err->code != EPERM && err->code != EACCES && err->code != ENOSPC && err->code != ENOSYS)
		return -1;

	const char *cure = cure_for(err->code);

	if (err->code == ENOSPC)
		error_recode_no_space(err, TOO_MANY_NAMESPACES);
	return error_cure(err, "%s", cure);
}

static int map_id(const char *file, unsigned inner, unsigned outer)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", inner, outer);
	return write_setting(AT_FDCWD, file, line);
}

int namespaces_create(int other_namespaces, struct error *err)
{
	return namespaces_create_as(geteuid(), getegid(), other_namespaces, err);
}

int namespaces_create_as(unsigned inner_uid, unsigned inner_gid, int other_namespaces,
			 struct error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | other_namespaces) < 0)
		error_fill(err, errno, "make a user namespace");
	/* gVisor has no setgroups file. Linux refuses the map unless it was written. */
	else if ((write_setting(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 && errno != ENOENT) ||
		 map_id("/proc/self/gid_map", inner_gid, gid) < 0 ||
		 map_id("/proc/self/uid_map", inner_uid, uid) < 0)
		error_fill(err, errno, "map uid %u into a user namespace", uid);
	else
		return 0;
	if (uid == 0 && err->code == EPERM)
		error_append(err, "uid 0 needs CAP_SETFCAP for it");
	return namespaces_explain(err);
}

uint64_t namespace_number(const char *path)
{
	struct stat status;

	return stat(path, &status) < 0 ? 0 : status.st_ino;
}

uint64_t mount_view_number(void)
{
	uint64_t namespace = namespace_number("/proc/self/ns/mnt");
	struct statx root;

	if (!namespace || statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &root) < 0)
		return 0;

	const uint64_t parts[] = { namespace, root.stx_mnt_id, root.stx_ino };

	return stable_hash(parts, sizeof(parts));
}

int loopback_raise(struct error *err)
{
	AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct ifreq second = { .ifr_name = "lo:remand" };

	/* With no address but 127.0.0.1, glibc's AI_ADDRCONFIG finds no IPv4 on the machine. */
	memcpy(&second.ifr_addr,
	       &(struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK + 1) } },
	       sizeof(struct sockaddr_in));
	if (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0 &&
	    ioctl(fd, SIOCSIFADDR, &second) == 0)
		return 0;
	error_fill(err, errno, "raise the jail's loopback");
	return namespaces_explain(err);
}

static int configure(int context_fd, const char *option)
{
	AUTO_FREE char *key = xstrdup(option);
	char *value = strchr(key, '=');

	if (value)
		*value++ = '\0';
	return syscall(SYS_fsconfig, context_fd, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
		       key, value, 0);
}

int mount_begin(const char *type)
{
	return syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
}

int mount_complete(int context_fd, const char *const *options, unsigned attributes)
{
	for (; options && *options; options++)
		if (configure(context_fd, *options) < 0)
			return -1;
	if (syscall(SYS_fsconfig, context_fd, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return syscall(SYS_fsmount, context_fd, FSMOUNT_CLOEXEC, attributes);
}

int mount_new(const char *type, const char *const *options, unsigned attributes)
{
	AUTO_FD int context_fd = mount_begin(type);

	return context_fd < 0 ? -1 : mount_complete(context_fd, options, attributes);
}

int mount_clone(int fd, uint64_t attributes)
{
	const int whole_tree = AT_EMPTY_PATH | AT_RECURSIVE;
	struct mount_attr change = { .attr_set = attributes, .propagation = MS_PRIVATE };
	AUTO_FD int tree = syscall(SYS_open_tree, fd, "", whole_tree | OPEN_TREE_CLONE | O_CLOEXEC);

	if (tree < 0 ||
	    syscall(SYS_mount_setattr, tree, "", whole_tree, &change, sizeof(change)) < 0)
		return -1;
	return fd_take(&tree);
}

int mount_attach(int mount_fd, int target_fd)
{
	return syscall(SYS_move_mount, mount_fd, "", target_fd, "",
		       MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int mount_make_read_only(int mount_fd)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY };

	return syscall(SYS_mount_setattr, mount_fd, "", AT_EMPTY_PATH, &change, sizeof(change));
}

int mount_refresh(int mount_fd)
{
	AUTO_FD int context_fd =
		syscall(SYS_fspick, mount_fd, "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC);

	if (context_fd < 0)
		return -1;
	return syscall(SYS_fsconfig, context_fd, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
}

int mount_detach(const char *path)
{
	return syscall(SYS_umount2, path, UMOUNT_DETACH);
}
