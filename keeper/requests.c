#include "keeper/requests.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "host/helper.h"
#include "host/namespace.h"
#include "keeper/mounts.pb-c.h"
#include "keeper/service.h"
#include "keeper/worker_start.h"
#include "overlay/mount.h"
#include "overlay/pin.h"

static struct held_overlay *find(const struct keeper *keeper, uint32_t layer, uint32_t ephemeral)
{
	LIST_FOR_EACH (overlay, &keeper->overlays)
		if (overlay->layer == layer && overlay->ephemeral == ephemeral)
			return overlay;
	return NULL;
}

static int refuse(struct error *err)
{
	return error_set(err, EINVAL, "serve a request of remand-worker");
}

/* The worker can put a link anywhere beneath the draft's directory, so none is followed there. */
static int open_in_draft(const struct keeper *keeper, const char *path, struct error *err)
{
	AUTO_FD int draft_fd = open(keeper->draft, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int fd = draft_fd < 0 ? -1 : open_directory(draft_fd, path);

	return fd < 0 ? error_set(err, errno, "open %s/%s", keeper->draft, path) : fd;
}

static int open_lowest(const struct keeper *keeper, uint32_t layer, struct error *err)
{
	if (pin_time(keeper->draft))
		return open_in_draft(keeper, pin_trees[layer], err);

	int fd = open_directory(AT_FDCWD, keeper->host_paths[layer]);

	return fd < 0 ? error_set(err, errno, "open %s", keeper->host_paths[layer]) : fd;
}

/* The upper directory lies over the mask, the lower copies and the host's directory or the pin. */
static int mount_layer(const struct keeper *keeper, uint32_t layer, bool is_masked,
		       struct error *err)
{
	AUTO_FD int fd = open_in_draft(keeper, layer_path("", layer), err);
	AUTO(channel_fds_close) struct channel_fds lower = { 0 };

	if (fd < 0)
		return -1;
	if (is_masked && (lower.items[lower.count++] = open_directory(fd, MASK_DIRECTORY)) < 0)
		return error_set(err, errno, "open the draft's " MASK_DIRECTORY);
	if ((lower.items[lower.count] = open_directory(fd, LOWER_COPIES_TREE)) >= 0)
		lower.count++;
	if ((lower.items[lower.count++] = open_lowest(keeper, layer, err)) < 0)
		return -1;
	return overlay_attach(fd, lower.items, lower.count, MUST_SURVIVE_POWER_CUT, err);
}

static int mount_ephemeral(const struct keeper *keeper, const MountRequest *request,
			   struct error *err)
{
	const struct held_overlay *below = find(keeper, request->layer, 0);
	AUTO_FREE char *directory = ephemeral_directory(request->ephemeral);
	AUTO_FD int fd = below ? open_in_draft(keeper, directory, err) : refuse(err);

	return fd < 0 ? -1 : overlay_attach(fd, &below->fd, 1, CAN_BE_MADE_AGAIN, err);
}

/* The kernel would not refuse a second mount of one upper directory, though it is undefined. */
static int serve_mount(struct keeper *keeper, const MountRequest *request, struct error *err)
{
	if (request->layer >= MOST_LAYERS || !*keeper->host_paths[request->layer] ||
	    find(keeper, request->layer, request->ephemeral))
		return refuse(err);

	int fd = request->ephemeral
			 ? mount_ephemeral(keeper, request, err)
			 : mount_layer(keeper, request->layer,
				       request->kind == MOUNT_REQUEST__KIND__MOUNT_MASKED, err);

	if (fd < 0)
		return -1;
	LIST_ADD(&keeper->overlays,
		 (struct held_overlay){ request->layer, request->ephemeral, fd });
	return 0;
}

static bool lies_under_another(const struct keeper *keeper, const struct held_overlay *overlay)
{
	LIST_FOR_EACH (other, &keeper->overlays)
		if (!overlay->ephemeral && other->ephemeral && other->layer == overlay->layer)
			return true;
	return false;
}

static void unmount(struct keeper *keeper, struct held_overlay *overlay)
{
	overlay_unmount(&overlay->fd);
	*overlay = keeper->overlays.items[--keeper->overlays.count];
}

/* Its environment is the launcher's few variables, which lie in our stdin, each ended by a NUL. */
static int start_job(const struct keeper *keeper, const char *job, bool is_side_job, int *report_fd,
		     struct error *err)
{
	static const char *program;
	AUTO(bytes_free) struct bytes input = { 0 };
	int pair[2];

	if (!program && !(program = helper_find("remand-review", err)))
		return -1;
	if (lseek(STDIN_FILENO, 0, SEEK_SET) < 0 || read_all(STDIN_FILENO, SIZE_MAX, &input) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_set(err, errno, "prepare to run %s", program);

	AUTO_FD int theirs = pair[1];
	AUTO_FREE char **environment = xzalloc((input.size + 1) * sizeof(char *));
	const char *mode = keeper->overlays.count ? "mounted" : "unmounted";
	const char *argv[] = {
		program, "job", job, mode, keeper->host_paths[0], path_name(keeper->draft), NULL
	};
	/* One that changes the draft gets our lock, or a next keeper could mount that meanwhile. */
	const int fds[] = { is_side_job ? -1 : SERVICE_LOCK_FD, theirs, -1 };

	*report_fd = pair[0];
	for (size_t at = 0, count = 0; at < input.size; at += strlen(input.data + at) + 1)
		environment[count++] = input.data + at;
	return process_spawn(&(struct spawn){ argv, environment, fds, ARRAY_LENGTH(fds) }, err);
}

/* `*fd` gets the descriptor that is to go with the answer. */
static int serve(struct keeper *keeper, const MountRequest *request, int *fd, struct error *err)
{
	struct held_overlay *overlay = find(keeper, request->layer, request->ephemeral);
	bool is_read_only = request->kind == MOUNT_REQUEST__KIND__CLONE_READ_ONLY;

	switch (request->kind) {
	case MOUNT_REQUEST__KIND__MOUNT:
	case MOUNT_REQUEST__KIND__MOUNT_MASKED:
		return serve_mount(keeper, request, err);
	case MOUNT_REQUEST__KIND__CLONE:
	case MOUNT_REQUEST__KIND__CLONE_READ_ONLY:
		if (!overlay)
			return refuse(err);
		*fd = mount_clone(overlay->fd, is_read_only ? MOUNT_ATTR_RDONLY : 0);
		return *fd < 0 ? error_set(err, errno, "hand out the draft's overlay") : 0;
	case MOUNT_REQUEST__KIND__REFRESH:
		if (!overlay)
			return refuse(err);
		return mount_refresh(overlay->fd) < 0
			       ? error_set(err, errno, "refresh the draft's overlay")
			       : 0;
	case MOUNT_REQUEST__KIND__UNMOUNT:
		if (!overlay || lies_under_another(keeper, overlay))
			return refuse(err);
		unmount(keeper, overlay);
		return 0;
	case MOUNT_REQUEST__KIND__START_RECOVERY:
		return start_job(keeper, "recover", false, fd, err);
	case MOUNT_REQUEST__KIND__START_CATCH_UP:
		return start_job(keeper, "catch-up", false, fd, err);
	case MOUNT_REQUEST__KIND__START_ANSWERS:
		return start_job(keeper, "answers", false, fd, err);
	case MOUNT_REQUEST__KIND__START_SIDE_JOB:
		if (request->layer >= SIDE_JOB_COUNT)
			return refuse(err);
		return start_job(keeper, SIDE_JOB_NAMES.items[request->layer], true, fd, err);
	default:
		return refuse(err);
	}
}

int keeper_answer(struct keeper *keeper, int worker_fd)
{
	AUTO(message_free)
	MountRequest *request = channel_receive(worker_fd, &mount_request__descriptor, NULL);
	MountReply reply = MOUNT_REPLY__INIT;
	AUTO_FD int fd = -1;
	struct error err;

	if (!request)
		return -1;
	if (serve(keeper, request, &fd, &err) < 0) {
		reply.error = err.text;
		reply.has_code = true;
		reply.code = err.code;
		fd_close(&fd);
	}
	return channel_send(worker_fd, &reply.base, &(struct channel_fds){ { fd }, fd >= 0 });
}

void keeper_unmount_all(struct keeper *keeper)
{
	while (keeper->overlays.count)
		unmount(keeper, &keeper->overlays.items[keeper->overlays.count - 1]);
	LIST_FREE(&keeper->overlays);
}
