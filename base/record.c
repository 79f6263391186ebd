#include "base/record.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/record.pb-c.h"

#define RECORD_LIMIT (256 << 20)

struct bytes message_pack(const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);
	struct bytes packed = { xzalloc(size + 1), size };

	protobuf_c_message_pack(message, (uint8_t *)packed.data);
	return packed;
}

void message_free(void *message_address)
{
	ProtobufCMessage **message = message_address;

	protobuf_c_message_free_unpacked(*message, NULL);
	*message = NULL;
}

int record_unpack(const ProtobufCMessageDescriptor *type, const void *data, size_t size,
		  void *record_address, struct error *err)
{
	AUTO(message_free) RecordHeader *header = record_header__unpack(NULL, size, data);
	ProtobufCMessage **record = record_address;

	if (header && header->format > RECORD_FORMAT)
		return error_set(err, 0, "a newer remand wrote this (format %u); upgrade remand",
				 header->format);
	*record = header ? protobuf_c_message_unpack(type, NULL, size, data) : NULL;
	return *record ? 0 : error_set(err, EBADMSG, "the record is damaged");
}

int record_read(const char *folder, const char *name, const ProtobufCMessageDescriptor *type,
		void *record_address, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO(bytes_free) struct bytes packed = { 0 };

	*(ProtobufCMessage **)record_address = NULL;
	if (read_file(AT_FDCWD, path, RECORD_LIMIT, &packed) < 0)
		return errno == ENOENT ? 0 : error_set(err, errno, "read %s", path);
	if (packed.size && record_unpack(type, packed.data, packed.size, record_address, err) < 0)
		return error_context(err, "%s", path);
	return 0;
}

int record_write(const char *folder, const char *name, const ProtobufCMessage *record,
		 enum durability durability, struct error *err)
{
	AUTO_FD int folder_fd = make_folders(AT_FDCWD, folder, err);

	if (folder_fd < 0)
		return -1;

	AUTO(bytes_free) struct bytes packed = message_pack(record);
	AUTO_FREE char *temporary = xprintf("%s/%s.XXXXXX", folder, name);
	AUTO_FD int fd = mkostemp(temporary, O_CLOEXEC);
	bool sync = durability == MUST_SURVIVE_POWER_CUT;

	if (fd < 0 || write_all(fd, packed.data, packed.size) < 0 || (sync && fsync(fd) < 0) ||
	    renameat(AT_FDCWD, temporary, folder_fd, name) < 0 || (sync && fsync(folder_fd) < 0)) {
		error_fill(err, errno, "write %s/%s", folder, name);
		unlink(temporary);
		return -1;
	}
	return 0;
}
