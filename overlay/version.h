/* What one side (the draft, the host or the base) has at a path, and how two sides compare. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "overlay/records.pb-c.h"

/* Stored by number. */
enum kind {
	KIND_ABSENT = 0,
	KIND_FILE = 1,
	KIND_DIRECTORY = 2,
	KIND_LINK = 3,
	KIND_SPECIAL = 4, /* a FIFO, socket or device */
	KIND_UNKNOWN = 5, /* a base that the host may have changed before it was recorded */
};

struct version {
	enum kind kind;
	mode_t mode; /* without the bits that are never applied */
	uint64_t size, inode;
	int64_t mtime, ctime;
};

/* A version, and where its content is: at `path` beneath `fd`, or else at `offset` in `fd`. */
struct side {
	struct version version;
	int fd; /* -1 if the content is not to be had */
	const char *path;
	off_t offset;
};

/* An open side: a file's bytes, or a link's target. */
struct content {
	int fd;
	off_t offset;
	uint64_t size;
};

/*
 * These report through errno. A whiteout is absent, and `is_whiteout` may be NULL. With a NULL
 * `name`, it looks at `dir_fd` itself.
 */
int version_look(int dir_fd, const char *name, struct version *version, bool *is_whiteout);
/* The same for a path of several steps; absent if one of those is no directory. */
int version_look_beneath(int root_fd, const char *path, struct version *version);

/* Absent too if it cannot be looked at. */
struct side side_at(int root_fd, const char *path);

static inline bool version_has_content(const struct version *version)
{
	return version->kind == KIND_FILE || version->kind == KIND_LINK;
}

#define SECOND 1000000000

static inline struct timespec as_time(int64_t time)
{
	return (struct timespec){ time / SECOND, (time % SECOND + SECOND) % SECOND };
}

/* Some file systems keep only every second second. */
static inline bool ctime_is_since(int64_t ctime, int64_t since)
{
	return ctime + (ctime % SECOND ? 0 : 2LL * SECOND) >= since;
}

/* No later than the ctime of whatever changes from now on. */
int64_t ctime_now(void);

/* Whether both were taken from one file, with nothing done to it in between. */
bool version_untouched(const struct version *a, const struct version *b);
/* The same, but that it may have been renamed. Directories count whatever was put in them. */
bool version_unedited(const struct version *a, const struct version *b);

VersionRecord version_to_record(const struct version *version);
struct version version_from_record(const VersionRecord *record);

/* Fails with ENOENT if another file has taken its place. */
int content_open(const struct side *side, struct content *content);
void content_close(struct content *content);
/* Fails with FILE_HAS_CHANGED if the file has shrunk. */
int content_read(const struct content *content, uint64_t at, void *buffer, size_t size);

/* The first multiple of `step`, from `at` on, whose stretch may hold more than a hole. */
uint64_t content_skip_holes(const struct content *content, uint64_t at, uint64_t step);

/* Whether the file that a side was taken from is still just so. */
bool side_is_untouched(const struct side *side);
/* The same with no look-up, if `content` has the file open. */
bool content_is_untouched(const struct content *content, const struct side *side);
/* Whether some process has it open or mapped for writing, or has moved it. Wants SIGIO ignored. */
bool side_may_be_written(const struct side *side);

/* Writes the content to an empty file. */
int content_copy(const struct content *content, int fd);

/* Makes `name` a copy of a side that is not absent; of a directory, an empty one. */
int side_copy(const struct side *source, int dir_fd, const char *name);
/* The same, but a regular file stays open in `content`. */
int side_copy_and_hold(const struct side *source, struct content *content, int dir_fd,
		       const char *name);

/* False too if either cannot be read, since a difference is the answer that loses nothing. */
bool sides_equal(const struct side *a, const struct side *b);
