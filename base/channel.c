#include "base/channel.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/cleanup.h"

/* Above the kernel's bound on a command's arguments and environment. */
#define MESSAGE_LIMIT (64 << 20)

union control_buffer {
	struct cmsghdr aligned;
	char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
};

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

void channel_fds_close(struct channel_fds *fds)
{
	while (fds->count)
		fd_close(&fds->items[--fds->count]);
}

/*
 * The kernel holds the descriptors in flight of all a user's processes against the sender's soft
 * limit on open files, and each launcher that waits to start a jail has several.
 */
static ssize_t send_some(int socket_fd, const struct msghdr *header)
{
	ssize_t count = TEMP_FAILURE_RETRY(sendmsg(socket_fd, header, MSG_NOSIGNAL));
	struct rlimit limit;

	if (count >= 0 || errno != ETOOMANYREFS || getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return count;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	count = TEMP_FAILURE_RETRY(sendmsg(socket_fd, header, MSG_NOSIGNAL));
	setrlimit(RLIMIT_NOFILE, &limit);
	return count;
}

int channel_send(int socket_fd, const ProtobufCMessage *message, const struct channel_fds *fds)
{
	uint32_t size = protobuf_c_message_get_packed_size(message);
	AUTO(bytes_wipe) struct bytes frame = { xzalloc(sizeof(size) + size), sizeof(size) + size };
	struct iovec rest = { frame.data, frame.size };
	struct msghdr header = { .msg_iov = &rest, .msg_iovlen = 1 };
	union control_buffer control = { 0 };

	protobuf_c_message_pack(message, mempcpy(frame.data, &size, sizeof(size)));
	if (fds && fds->count) {
		header.msg_control = &control;
		header.msg_controllen = CMSG_SPACE(fds->count * sizeof(int));
		control.aligned.cmsg_level = SOL_SOCKET;
		control.aligned.cmsg_type = SCM_RIGHTS;
		control.aligned.cmsg_len = CMSG_LEN(fds->count * sizeof(int));
		memcpy(CMSG_DATA(&control.aligned), fds->items, fds->count * sizeof(int));
	}
	while (rest.iov_len) {
		ssize_t count = send_some(socket_fd, &header);

		if (count < 0)
			return -1;
		rest = (struct iovec){ (char *)rest.iov_base + count, rest.iov_len - count };
		header.msg_controllen = 0;
	}
	return 0;
}

static int receive_exactly(int socket_fd, void *data, size_t size, struct channel_fds *fds)
{
	struct iovec rest = { data, size };

	while (rest.iov_len) {
		union control_buffer control = { 0 };
		struct msghdr header = {
			.msg_iov = &rest,
			.msg_iovlen = 1,
			.msg_control = &control,
			.msg_controllen = fds && !fds->count ? sizeof(control) : 0,
		};
		ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket_fd, &header, MSG_CMSG_CLOEXEC));

		if (count == 0)
			errno = ECONNRESET;
		if (count <= 0)
			return -1;
		if (fds && header.msg_controllen && control.aligned.cmsg_type == SCM_RIGHTS) {
			fds->count = (control.aligned.cmsg_len - CMSG_LEN(0)) / sizeof(int);
			memcpy(fds->items, CMSG_DATA(&control.aligned), fds->count * sizeof(int));
		}
		rest = (struct iovec){ (char *)rest.iov_base + count, rest.iov_len - count };
	}
	return 0;
}

void *channel_receive(int socket_fd, const ProtobufCMessageDescriptor *type,
		      struct channel_fds *fds)
{
	uint32_t size = 0;

	if (receive_exactly(socket_fd, &size, sizeof(size), fds) < 0)
		return NULL;
	if (size > MESSAGE_LIMIT) {
		errno = EMSGSIZE;
		return NULL;
	}

	AUTO_FREE uint8_t *packed = xzalloc(size);

	if (receive_exactly(socket_fd, packed, size, NULL) < 0)
		return NULL;
	errno = EBADMSG;
	return protobuf_c_message_unpack(type, NULL, size, packed);
}
