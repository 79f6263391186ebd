/*
 * The share is dealt out by locks on the bytes of one empty file, which end with their process. A
 * byte stands for an instance, or for a block of watches.
 */
#include "overlay/watch/inotify_share.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"

#define PARTS 4
#define WATCHES_IN_A_BLOCK 16
/* One part of the blocks is kept for each keeper's first few, so that a small project gets some. */
#define FEW_BLOCKS 16
#define RETRY_MS 1000
/* However high the limit is. A keeper takes two, or four with a second layer. */
#define MOST_IDLE_INSTANCES 16

struct range {
	off_t start, length;
	LIST_OF(off_t) ours; /* counted from `start` */
};

struct instance {
	int fd;
	int last_watch; /* the kernel numbers them upwards */
	int last_removed;
	size_t watches;
};

static int share_fd = -1;
static struct range block_bytes, instance_bytes = { .start = 1 << 30 };
static LIST_OF(struct instance) instances;

void inotify_share_open(const char *state, struct inotify_limits limits)
{
	AUTO_FREE char *path = path_join(state, "inotify-share");

	fd_replace(&share_fd, open_file(AT_FDCWD, path, O_RDWR | O_CREAT));
	instance_bytes.length = limits.instances / PARTS;
	block_bytes.length = limits.watches / PARTS / WATCHES_IN_A_BLOCK;
}

size_t inotify_share_size(void)
{
	return block_bytes.length * WATCHES_IN_A_BLOCK;
}

static bool set_lock(off_t byte, short type)
{
	return fcntl(share_fd, F_OFD_SETLK,
		     &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 }) == 0;
}

static bool is_ours(const struct range *range, off_t byte)
{
	LIST_FOR_EACH (each, &range->ours)
		if (*each == byte)
			return true;
	return false;
}

/* Locks one more, but none before `least`. The one after our last is the likeliest to be free. */
static bool take_byte(struct range *range, off_t least)
{
	off_t next = range->ours.count ? range->ours.items[range->ours.count - 1] + 1 : 0;

	for (off_t i = 0; i < range->length; i++) {
		off_t byte = (next + i) % range->length;

		if (byte >= least && set_lock(range->start + byte, F_WRLCK) &&
		    !is_ours(range, byte)) {
			LIST_ADD(&range->ours, byte);
			return true;
		}
	}
	return false;
}

static void keep_bytes(struct range *range, size_t count)
{
	while (range->ours.count > count)
		set_lock(range->start + range->ours.items[--range->ours.count], F_UNLCK);
}

static size_t blocks_needed(void)
{
	size_t watches = 0;

	LIST_FOR_EACH (instance, &instances)
		watches += instance->watches;
	return howmany(watches, WATCHES_IN_A_BLOCK);
}

static bool take_blocks(void)
{
	static int64_t full_until;

	while (block_bytes.ours.count < blocks_needed()) {
		bool has_few = block_bytes.ours.count < FEW_BLOCKS;

		if (monotonic_ms() < full_until)
			return false;
		if (!take_byte(&block_bytes, has_few ? 0 : block_bytes.length / PARTS))
			full_until = monotonic_ms() + RETRY_MS;
	}
	return true;
}

static bool all_lie_below(const struct range *range, off_t end)
{
	LIST_FOR_EACH (byte, &range->ours)
		if (*byte >= end)
			return false;
	return true;
}

bool inotify_share_leaves_room(void)
{
	return all_lie_below(&block_bytes, block_bytes.length / 2) &&
	       all_lie_below(&instance_bytes, MIN(instance_bytes.length / 2, MOST_IDLE_INSTANCES));
}

static struct instance *instance_of(int fd)
{
	LIST_FOR_EACH (instance, &instances)
		if (instance->fd == fd)
			return instance;
	return NULL;
}

int inotify_share_init(void)
{
	int fd = take_byte(&instance_bytes, 0) ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;

	if (fd >= 0)
		LIST_ADD(&instances, (struct instance){ fd });
	keep_bytes(&instance_bytes, instances.count);
	return fd;
}

int inotify_share_watch(int inotify_fd, int directory_fd, uint32_t mask)
{
	struct instance *instance = instance_of(inotify_fd);

	if (!instance)
		return -1;

	/* It is added first, since only the kernel can tell whether the directory has one already.
	 */
	int number = inotify_add_watch(inotify_fd, path_of_fd(directory_fd).text, mask);

	if (number <= instance->last_watch)
		return number;
	instance->last_watch = number;
	instance->watches++;
	if (take_blocks())
		return number;
	inotify_rm_watch(inotify_fd, number);
	return -1;
}

void inotify_share_unwatch_all(int inotify_fd)
{
	struct instance *instance = instance_of(inotify_fd);

	while (instance && instance->last_removed < instance->last_watch)
		inotify_rm_watch(inotify_fd, ++instance->last_removed);
}

ssize_t inotify_share_read(int inotify_fd, char *events, size_t size)
{
	struct instance *instance = instance_of(inotify_fd);
	ssize_t count = instance ? read(inotify_fd, events, size) : -1;
	const struct inotify_event *event;

	for (ssize_t at = 0; at < count; at += sizeof(*event) + event->len) {
		event = (const void *)(events + at);
		instance->watches -= !!(event->mask & IN_IGNORED);
	}
	keep_bytes(&block_bytes, blocks_needed());
	return count;
}

void inotify_share_close(int *inotify_fd)
{
	struct instance *instance = instance_of(*inotify_fd);

	fd_close(inotify_fd);
	if (instance)
		*instance = instances.items[--instances.count];
	keep_bytes(&instance_bytes, instances.count);
	keep_bytes(&block_bytes, blocks_needed());
}
