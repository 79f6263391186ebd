/*
 * The running jails of this user. Each has a record in the state directory, which counts for as
 * long as its launcher holds a lock on it, and beside that a socket on which the launcher takes
 * requests.
 */
#pragma once

#include "base/memory.h"
#include "jail/registry/registry.pb-c.h"

struct registration {
	char id[sizeof("0123abcd")];
	int directory_fd, record_fd;
	int socket_fd; /* listens; -1 if the jail is not registered */
};

#define NO_REGISTRATION ((struct registration){ "", -1, -1, -1 })

/* Takes an id and listens. No listing shows the jail yet. */
int registry_reserve(const char *state, struct registration *registration, struct error *err);
/* Makes it known, unless that has failed. Fills in the record's format, id, time and pid. */
int registry_join(const char *state, JailRecord *record, struct registration *registration,
		  struct error *err);
/* Also after a failure to join. */
void registry_leave(struct registration *registration);

/* For a readable socket. The caller frees the request, answers on `*peer_fd` and closes it. */
JailRequest *registry_take_request(const struct registration *registration, int *peer_fd);

struct running_jails {
	LIST_OF(JailRecord *);
	struct strings notices; /* of jails whose records cannot be read */
};

/* Oldest first; free with running_jails_free. Clears away what killed launchers have left. */
int registry_list(const char *state, struct running_jails *jails, struct error *err);
void running_jails_free(struct running_jails *jails);

/* For input on a connection to a jail. Says why if that takes long, and fails in the end. */
int registry_wait(int fd, const char *id, struct error *err);

struct sent_request {
	const char *id;
	int fd, failure; /* -1, and an errno, if it could not be sent */
	int64_t sent_ms;
};

/* Does not wait. A jail takes its requests in the order in which they were sent. */
struct sent_request registry_send(const char *state, const char *id, const JailRequest *request);
/* Returns whether the reply can be taken. Gives up at once on a jail stopped by Ctrl-Z. */
bool registry_await_unless_stopped(const struct sent_request *sent);
/*
 * Waits until the request has taken effect, and closes it. The time allowed counts from the
 * sending. Leaves the reply NULL if the jail has ended.
 */
int registry_take_reply(struct sent_request *sent, JailReply **reply, struct error *err);

/*
 * Sends a request to the jail whose id starts with what the user gave. Returns the connection. The
 * caller frees `*record`.
 */
int registry_call(const char *given, const JailRequest *request, JailRecord **record,
		  struct error *err);
