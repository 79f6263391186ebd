#include "host/record_log.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "host/record.h"

/* At this size the log takes the place of the one before it. */
#define FULL (4 << 20)
#define OLDER "%s.older"

/* One that is full has been set aside meanwhile, if the path leads to another. */
static void set_aside(const char *path, const struct stat *full)
{
	AUTO_FREE char *older = xprintf(OLDER, path);
	struct stat now;

	if (stat(path, &now) == 0 && same_inode(&now, full))
		rename(path, older);
}

int record_log_append(const char *path, const struct bytes *packed)
{
	AUTO_FD int fd = open_file(AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT);
	uint32_t length = htole32(packed->size);
	struct iovec parts[] = { { &length, sizeof(length) }, { packed->data, packed->size } };
	struct stat status;

	/* No lock, which a stopped launcher could hold for ever: an append is one step. */
	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;

	ssize_t written = writev(fd, parts, ARRAY_LENGTH(parts));
	bool is_torn = written > 0 && (size_t)written < sizeof(length) + packed->size;

	/* Nothing after a torn record could be read. */
	if (status.st_size >= FULL || is_torn)
		set_aside(path, &status);
	if (is_torn)
		errno = ENOSPC;
	return written < 0 || is_torn ? -1 : 0;
}

static int read_part(const char *path, const struct log_reader *reader, struct strings *notices,
		     struct error *err)
{
	AUTO(bytes_free) struct bytes log = { 0 };
	uint32_t length;
	size_t at = 0;

	if (read_file(AT_FDCWD, path, (size_t)16 * FULL, &log) < 0)
		return errno == ENOENT ? 0 : error_set(err, errno, "read %s", path);
	for (; log.size - at >= sizeof(length); at += sizeof(length) + length) {
		void *record = NULL;

		memcpy(&length, log.data + at, sizeof(length));
		length = le32toh(length);
		if (length > log.size - at - sizeof(length))
			break;
		if (record_unpack(reader->type, log.data + at + sizeof(length), length, &record,
				  err) < 0 &&
		    err->code == RECORD_IS_NEWER)
			return error_context(err, "%s", path);
		if (!record)
			break;
		reader->take(record, reader->context);
	}
	if (at < log.size)
		NOTICE_ADD(notices,
			   "%s is damaged, so its later events are not shown; "
			   "remove it to start anew",
			   path);
	return 0;
}

int record_log_read(const char *path, const struct log_reader *reader, struct strings *notices,
		    struct error *err)
{
	return read_part(pool_printf(OLDER, path), reader, notices, err) < 0
		       ? -1
		       : read_part(path, reader, notices, err);
}
