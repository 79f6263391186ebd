#include "jail/registry/registry.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "host/places.h"
#include "host/record.h"
#include "host/stopped.h"
#include "host/wait.h"

#define LONGEST_RECORD (64 << 20)
#define SOCKET_SUFFIX ".socket"
/* A launcher must not wait long for a client, nor a client for ever for one that is stopped. */
#define REQUEST_SECONDS 1
#define REPLY_SECONDS 10
#define LOOK_EVERY_MS 20

static const char *directory_in(const char *state)
{
	return pool_printf("%s/jails", state);
}

/* By way of the descriptor, as the directory's path may be too long for a socket's. */
static struct sockaddr_un socket_address(int directory_fd, const char *id)
{
	struct sockaddr_un address = { AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%.64s" SOCKET_SUFFIX,
		 path_of_fd(directory_fd).text, id);
	return address;
}

static void remove_entry(int directory_fd, const char *id)
{
	AUTO_FREE char *socket_name = xprintf("%s" SOCKET_SUFFIX, id);

	unlinkat(directory_fd, socket_name, 0);
	unlinkat(directory_fd, id, 0);
}

/* Until it is locked, a listing may take it for a killed launcher's, and remove it. */
static int make_entry(int directory_fd, const char *id)
{
	AUTO_FD int fd = openat(directory_fd, id, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &(struct flock){ F_WRLCK }) < 0 ||
	    fstat(fd, &status) < 0)
		return -1;
	errno = EAGAIN;
	return status.st_nlink ? fd_take(&fd) : -1;
}

static int claim_id(struct registration *registration)
{
	uint32_t number;

	do {
		if (getrandom(&number, sizeof(number), 0) < 0)
			return -1;
		snprintf(registration->id, sizeof(registration->id), "%08x", number);
		registration->record_fd = make_entry(registration->directory_fd, registration->id);
	} while (registration->record_fd < 0 && (errno == EEXIST || errno == EAGAIN));
	return registration->record_fd < 0 ? -1 : 0;
}

static int start_listening(struct registration *registration)
{
	struct sockaddr_un address = socket_address(registration->directory_fd, registration->id);
	AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -1;
	registration->socket_fd = fd_take(&fd);
	return 0;
}

int registry_reserve(const char *state, struct registration *registration, struct error *err)
{
	const char *directory = directory_in(state);
	int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

	*registration =
		(struct registration){ "", fd < 0 ? make_directories(AT_FDCWD, directory, err) : fd,
				       -1, -1 };
	if (registration->directory_fd < 0)
		return -1;
	if (claim_id(registration) < 0 || start_listening(registration) < 0)
		return error_set(err, errno, "register the jail in %s", directory);
	return 0;
}

int registry_join(const char *state, JailRecord *record, struct registration *registration,
		  struct error *err)
{
	struct timespec now;

	if (registration->socket_fd < 0)
		return 0;
	clock_gettime(CLOCK_REALTIME, &now);
	record->format = RECORD_FORMAT;
	record->id = registration->id;
	record->started_ms = nanoseconds(now) / 1000000;
	record->pid = getpid();

	AUTO(bytes_free) struct bytes packed = message_pack(&record->base);

	if (write_all(registration->record_fd, packed.data, packed.size) < 0)
		return error_set(err, errno, "register the jail in %s", directory_in(state));
	return 0;
}

void registry_leave(struct registration *registration)
{
	if (registration->record_fd >= 0)
		remove_entry(registration->directory_fd, registration->id);
	fd_close(&registration->socket_fd);
	fd_close(&registration->record_fd);
	fd_close(&registration->directory_fd);
}

static void limit_waiting(int fd, int seconds)
{
	const struct timeval limit = { seconds };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

JailRequest *registry_take_request(const struct registration *registration, int *peer_fd)
{
	*peer_fd = accept4(registration->socket_fd, NULL, NULL, SOCK_CLOEXEC);
	if (*peer_fd < 0)
		return NULL;
	limit_waiting(*peer_fd, REQUEST_SECONDS);
	return channel_receive(*peer_fd, &jail_request__descriptor, NULL);
}

/* NULL unless its jail runs. One that is empty, or cannot be read yet, is being made. */
static JailRecord *read_entry(int directory_fd, const char *id, struct strings *notices)
{
	AUTO_FD int fd = open_regular(directory_fd, id);
	AUTO(bytes_free) struct bytes packed = { 0 };
	JailRecord *record = NULL;
	struct error err;

	if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &(struct flock){ F_RDLCK }) == 0) {
		remove_entry(directory_fd, id);
		return NULL;
	}
	if (fd < 0 || read_all(fd, LONGEST_RECORD, &packed) < 0 || !packed.size)
		return NULL;
	if (record_unpack(&jail_record__descriptor, packed.data, packed.size, &record, &err) < 0)
		NOTICE_ADD(notices, "jail %s is running, but is passed over: %s", id,
			   err.code == RECORD_IS_NEWER ? err.text
						       : "its record is damaged; end its command");
	return record;
}

static int oldest_first(const void *left, const void *right)
{
	const JailRecord *a = *(JailRecord *const *)left, *b = *(JailRecord *const *)right;

	return (a->started_ms > b->started_ms) - (a->started_ms < b->started_ms);
}

int registry_list(const char *state, struct running_jails *jails, struct error *err)
{
	AUTO_FD int directory_fd = open_directory(AT_FDCWD, directory_in(state));
	AUTO(strings_free) struct heap_strings names = { 0 };

	*jails = (struct running_jails){ 0 };
	if (directory_fd < 0 || list_directory(directory_fd, &names) < 0)
		return errno == ENOENT ? 0 : error_set(err, errno, "list %s", directory_in(state));
	LIST_FOR_EACH (name, &names) {
		JailRecord *record = strchr(*name, '.')
					     ? NULL
					     : read_entry(directory_fd, *name, &jails->notices);

		if (record)
			LIST_ADD(jails, record);
	}
	LIST_SORT(jails, oldest_first);
	return 0;
}

void running_jails_free(struct running_jails *jails)
{
	LIST_FOR_EACH (record, jails)
		message_free(record);
	LIST_FREE(jails);
}

static int send_request(const char *state, const char *id, const JailRequest *request)
{
	AUTO_FD int directory_fd = open_directory(AT_FDCWD, directory_in(state));
	AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = socket_address(directory_fd, id);

	limit_waiting(fd, REPLY_SECONDS);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    channel_send(fd, &request->base, NULL) < 0)
		return -1;
	return fd_take(&fd);
}

static pid_t launcher_of(int fd)
{
	struct ucred launcher = { 0 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &launcher, &(socklen_t){ sizeof(launcher) });
	return launcher.pid;
}

static int wait_since(int64_t began_ms, int fd, const char *id, struct error *err)
{
	AUTO_FREE char *what = xprintf("jail %s", id);

	wait_set_deadline(began_ms + REPLY_SECONDS * 1000LL);
	return wait_for_input(
		fd, (struct wait){ what, .pid = launcher_of(fd), .began_ms = began_ms }, err);
}

int registry_wait(int fd, const char *id, struct error *err)
{
	return wait_since(monotonic_ms(), fd, id, err);
}

int registry_call(const char *given, const JailRequest *request, JailRecord **record,
		  struct error *err)
{
	AUTO(running_jails_free) struct running_jails jails = { 0 };
	struct strings ids = { 0 };
	struct places places;

	if (places_find(&places, err) < 0 || registry_list(places.state.path, &jails, err) < 0)
		return -1;
	LIST_FOR_EACH (jail, &jails)
		if (*given && starts_with((*jail)->id, given))
			POOL_ADD(&ids, (*jail)->id);
	if (!ids.count && jails.notices.count)
		return error_set(err, 0, "%s", strings_join(&jails.notices, "; "));
	if (!ids.count)
		return error_set(err, 0, "no jail \"%s\" is running; remand ps lists them", given);
	if (ids.count > 1)
		return error_set(err, 0, "\"%s\" could be any of %s; give more of the id", given,
				 strings_join(&ids, ", "));

	LIST_FOR_EACH (jail, &jails)
		if ((*jail)->id == *ids.items) {
			*record = *jail;
			*jail = NULL;
		}

	int fd = send_request(places.state.path, *ids.items, request);

	return fd < 0 ? error_set(err, errno, "reach jail %s", *ids.items) : fd;
}

struct sent_request registry_send(const char *state, const char *id, const JailRequest *request)
{
	int fd = send_request(state, id, request), failure = errno;

	return (struct sent_request){ id, fd, failure, monotonic_ms() };
}

bool registry_await_unless_stopped(const struct sent_request *sent)
{
	while (sent->fd >= 0 && poll(&(struct pollfd){ sent->fd, POLLIN }, 1, LOOK_EVERY_MS) <= 0)
		if (is_stopped(launcher_of(sent->fd)) ||
		    monotonic_ms() - sent->sent_ms >= REPLY_SECONDS * 1000LL)
			return false;
	return true;
}

int registry_take_reply(struct sent_request *sent, JailReply **reply, struct error *err)
{
	AUTO_FD int fd = fd_take(&sent->fd);
	const char *id = sent->id;

	*reply = NULL;
	if (wait_since(sent->sent_ms, fd, id, err) < 0)
		return error_cure(err, "the change will take effect once that jail is resumed");
	errno = fd < 0 ? sent->failure : 0;
	if (fd >= 0 && (*reply = channel_receive(fd, &jail_reply__descriptor, NULL)) &&
	    read(fd, &(char){ 0 }, 1) == 0)
		return 0;
	if (errno == ENOENT || errno == ECONNREFUSED || errno == ECONNRESET || errno == EPIPE)
		return 0;
	if (errno == EAGAIN)
		return error_set(err, 0,
				 "jail %s does not answer; if it is stopped, it will answer once "
				 "it is resumed",
				 id);
	return error_set(err, errno, "reach jail %s", id);
}
