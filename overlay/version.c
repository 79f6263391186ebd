#include "overlay/version.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

#define CHUNK 65536

static enum kind kind_of(mode_t mode)
{
	if (S_ISREG(mode))
		return KIND_FILE;
	if (S_ISDIR(mode))
		return KIND_DIRECTORY;
	return S_ISLNK(mode) ? KIND_LINK : KIND_SPECIAL;
}

int version_look(int dir_fd, const char *name, struct version *version, bool *is_whiteout)
{
	struct stat status;

	*version = (struct version){ KIND_ABSENT };
	if (dir_fd < 0 || (name ? fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW)
				: fstat(dir_fd, &status)) < 0)
		return dir_fd < 0 || errno == ENOENT ? 0 : -1;
	version->ctime = nanoseconds(status.st_ctim);
	if (S_ISCHR(status.st_mode) && status.st_rdev == 0) {
		if (is_whiteout)
			*is_whiteout = true;
		return 0;
	}
	version->kind = kind_of(status.st_mode);
	version->mode = status.st_mode & (version->kind == KIND_DIRECTORY ? ALLPERMS : ACCESSPERMS);
	version->size = version_has_content(version) ? status.st_size : 0;
	version->inode = status.st_ino;
	version->mtime = nanoseconds(status.st_mtim);
	return 0;
}

int version_look_beneath(int root_fd, const char *path, struct version *version)
{
	if (!strchr(path, '/'))
		return version_look(root_fd, *path ? path : ".", version, NULL);

	AUTO_FD int dir_fd = open_parent(root_fd, path);

	if (dir_fd < 0 && !is_no_directory(errno))
		return -1;
	return version_look(dir_fd, path_name(path), version, NULL);
}

struct side side_at(int root_fd, const char *path)
{
	struct side side = { { KIND_ABSENT }, root_fd, path };

	version_look_beneath(root_fd, path, &side.version);
	return side;
}

bool version_unedited(const struct version *a, const struct version *b)
{
	return a->kind == b->kind && a->inode == b->inode && a->mode == b->mode &&
	       (!version_has_content(a) || (a->size == b->size && a->mtime == b->mtime));
}

int64_t ctime_now(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return nanoseconds(now);
}

bool version_untouched(const struct version *a, const struct version *b)
{
	return version_unedited(a, b) && (!version_has_content(a) || a->ctime == b->ctime);
}

VersionRecord version_to_record(const struct version *version)
{
	VersionRecord record = VERSION_RECORD__INIT;

	record.kind = version->kind;
	record.has_mode = record.has_size = record.has_inode = record.has_mtime = record.has_ctime =
		version->kind != KIND_ABSENT && version->kind != KIND_UNKNOWN;
	record.mode = version->mode;
	record.size = version->size;
	record.inode = version->inode;
	record.mtime = version->mtime;
	record.ctime = version->ctime;
	return record;
}

struct version version_from_record(const VersionRecord *record)
{
	enum kind kind = MIN(record->kind, KIND_UNKNOWN);

	/* These are written with no other field, so a rewrite of a damaged record would differ. */
	if (kind == KIND_ABSENT || kind == KIND_UNKNOWN)
		return (struct version){ kind };
	return (struct version){ kind,          record->mode,  record->size,
				 record->inode, record->mtime, record->ctime };
}

/* As a file, so that what reads content needs no second way. */
static int open_link_target(int link_fd)
{
	AUTO_FREE char *target = read_link(link_fd, "");
	AUTO_FD int fd = target ? memfd_create("link", MFD_CLOEXEC) : -1;

	return fd < 0 || write_all(fd, target, strlen(target)) < 0 ? -1 : fd_take(&fd);
}

/* By moving the directories above it, a jail can put another file at the path, and later the first.
 */
static int open_same_inode(const struct side *side)
{
	bool is_link = side->version.kind == KIND_LINK;
	AUTO_FD int fd = is_link ? open_without_links(side->fd, side->path, O_PATH | O_NOFOLLOW)
				 : open_regular(side->fd, side->path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;
	errno = ENOENT;
	if (status.st_ino != side->version.inode)
		return -1;
	return is_link ? open_link_target(fd) : fd_take(&fd);
}

int content_open(const struct side *side, struct content *content)
{
	*content = (struct content){ -1, side->offset, side->version.size };
	if (side->fd < 0)
		errno = FILE_HAS_CHANGED;
	else if (!side->path)
		content->fd = fcntl(side->fd, F_DUPFD_CLOEXEC, 0);
	else
		content->fd = open_same_inode(side);
	return content->fd < 0 ? -1 : 0;
}

void content_close(struct content *content)
{
	fd_close(&content->fd);
}

int content_read(const struct content *content, uint64_t at, void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(content->fd, (char *)buffer + done, size - done,
				      content->offset + at + done);

		if (count == 0)
			errno = FILE_HAS_CHANGED;
		if (count <= 0)
			return -1;
		done += count;
	}
	return 0;
}

uint64_t content_skip_holes(const struct content *content, uint64_t at, uint64_t step)
{
	off_t data = content->size <= step
			     ? 0
			     : lseek(content->fd, content->offset + (off_t)at, SEEK_DATA);

	if (data < 0 && errno == ENXIO)
		return content->size;
	return data <= content->offset ? at : MAX(at, (data - content->offset) / step * step);
}

bool side_is_untouched(const struct side *side)
{
	struct version now;

	return !side->path || (version_look_beneath(side->fd, side->path, &now) == 0 &&
			       version_untouched(&side->version, &now));
}

bool content_is_untouched(const struct content *content, const struct side *side)
{
	struct version now;

	if (content->fd < 0 || !side->path || side->version.kind != KIND_FILE)
		return side_is_untouched(side);
	return version_look(content->fd, NULL, &now, NULL) == 0 &&
	       version_untouched(&side->version, &now);
}

/* The kernel grants no lease on a file that is open for writing. */
bool side_may_be_written(const struct side *side)
{
	if (side->version.kind != KIND_FILE)
		return false;

	AUTO_FD int fd = open_same_inode(side);

	return fd < 0 ? is_no_directory(errno)
		      : fcntl(fd, F_SETLEASE, F_RDLCK) < 0 && errno == EAGAIN;
}

/* Holes stay holes, or a small draft could fill the disk. */
int content_copy(const struct content *content, int fd)
{
	const off_t start = content->offset, end = start + (off_t)content->size;

	if (content->size <= CHUNK)
		return copy_range(content->fd, start, content->size, fd);
	for (off_t at = start, hole; at < end; at = hole) {
		at = lseek(content->fd, at, SEEK_DATA);
		if (at >= end || (at < 0 && errno == ENXIO))
			break;
		hole = at < 0 ? -1 : lseek(content->fd, at, SEEK_HOLE);
		if (hole < 0 || lseek(fd, at - start, SEEK_SET) < 0 ||
		    copy_range(content->fd, at, MIN(hole, end) - at, fd) < 0)
			return -1;
	}
	return ftruncate(fd, (off_t)content->size);
}

static int copy_file(const struct side *source, struct content *content, int dir_fd,
		     const char *name)
{
	AUTO_FD int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || content_open(source, content) < 0 || content_copy(content, fd) < 0)
		return -1;
	return fchmod(fd, source->version.mode);
}

static int copy_link(const struct side *source, int dir_fd, const char *name)
{
	AUTO(content_close) struct content content = { -1 };
	AUTO_FREE char *target = xzalloc(source->version.size + 1);

	if (content_open(source, &content) < 0 ||
	    content_read(&content, 0, target, content.size) < 0)
		return -1;
	return symlinkat(target, dir_fd, name);
}

int side_copy_and_hold(const struct side *source, struct content *content, int dir_fd,
		       const char *name)
{
	if (source->version.kind == KIND_FILE)
		return copy_file(source, content, dir_fd, name);
	if (source->version.kind == KIND_LINK)
		return copy_link(source, dir_fd, name);
	/* Only undo brings one back, and a socket with no server is of no more use than a FIFO. */
	if (source->version.kind == KIND_SPECIAL)
		return mkfifoat(dir_fd, name, source->version.mode);
	return mkdirat(dir_fd, name, 0700) < 0
		       ? -1
		       : directory_set_mode(dir_fd, name, source->version.mode);
}

int side_copy(const struct side *source, int dir_fd, const char *name)
{
	AUTO(content_close) struct content content = { -1 };

	return side_copy_and_hold(source, &content, dir_fd, name);
}

static bool contents_equal(const struct side *a, const struct side *b)
{
	AUTO(content_close) struct content first = { -1 };
	AUTO(content_close) struct content second = { -1 };
	static char first_chunk[CHUNK], second_chunk[CHUNK];

	if (content_open(a, &first) < 0 || content_open(b, &second) < 0)
		return false;
	for (uint64_t at = 0; at < first.size; at += CHUNK) {
		at = MIN(content_skip_holes(&first, at, CHUNK),
			 content_skip_holes(&second, at, CHUNK));

		size_t size = MIN(CHUNK, first.size - at);

		if (content_read(&first, at, first_chunk, size) < 0 ||
		    content_read(&second, at, second_chunk, size) < 0 ||
		    memcmp(first_chunk, second_chunk, size) != 0)
			return false;
	}
	return true;
}

bool sides_equal(const struct side *a, const struct side *b)
{
	const struct version *first = &a->version, *second = &b->version;

	if (first->kind != second->kind || first->kind == KIND_UNKNOWN ||
	    first->mode != second->mode || first->size != second->size)
		return false;
	return !first->size || version_untouched(first, second) || contents_equal(a, b);
}
