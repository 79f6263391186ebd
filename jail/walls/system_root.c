#include "jail/walls/system_root.h"

#include "base/cleanup.h"
#include "host/namespace.h"
#include "jail/walls/mount_point.h"

static const char *const paths[] = { "/.remand", "/dev" };

int own_directories_mount(struct own_directories *own, int root_fd, struct error *err)
{
	*own = (struct own_directories){ { -1, -1 } };
	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
		const struct mount mount = { MOUNT_SCAFFOLD, paths[i], .is_directory = true,
					     .makes_mount_point = true };
		AUTO_FD int point_fd = mount_point_open(root_fd, paths[i] + 1, &mount, err);

		if (point_fd < 0)
			return -1;
		own->fds[i] = mount_new("tmpfs", (const char *[]){ "mode=0755", NULL },
					MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
		if (own->fds[i] < 0 || mount_attach(own->fds[i], point_fd) < 0)
			return error_set(err, errno, "mount %s in the jail", paths[i]);
	}
	return 0;
}

int own_directories_seal(const struct own_directories *own)
{
	ARRAY_FOR_EACH (fd, own->fds)
		if (mount_make_read_only(*fd) < 0)
			return -1;
	return 0;
}

void own_directories_close(struct own_directories *own)
{
	ARRAY_FOR_EACH (fd, own->fds)
		fd_close(fd);
}
