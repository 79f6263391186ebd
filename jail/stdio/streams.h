/*
 * What a jail gets for stdin, stdout and stderr. A descriptor is more than a stream: a file's can
 * be opened again with other rights, and a socket's connected anew. So only a pipe passes as it is.
 */
#pragma once

#include "base/channel.h"
#include "jail/stdio/terminal.h"
#include "profiles/plan/plan.h"

enum stream_kind {
	STREAM_PIPE,     /* the caller's own, or one that a relay serves */
	STREAM_TERMINAL, /* the jail's pty */
	STREAM_DEVICE,   /* the jail's own node of that device */
	STREAM_FILE,     /* stdin: the same file or FIFO, through a read-only mount */
};

struct stream {
	enum stream_kind kind;
	int fd;
	const char *path;
	struct relay *relay;
};

#define STREAM_POLL_COUNT 5

struct streams {
	struct stream standard[3];
	struct terminal terminal;
	struct terminal_filter *second_filter; /* if stderr is another terminal */
	POOL_LIST_OF(int) named_pipes;         /* those that an argument names as /dev/fd/N */
};

enum stdin_way {
	STDIN_MAY_BE_FILE,
	STDIN_IS_RELAYED, /* into a jail that is running, where nothing can be mounted any more */
};

int streams_prepare(struct streams *streams, const struct plan *plan, enum stdin_way way,
		    struct error *err);

/* In the setup process, while it still sees the host's files. */
int streams_open_stdin_file(struct streams *streams, struct error *err);
/* There too, in the new root. `for_jail` gets the three, and `for_launcher` the pty's master. */
int streams_open(const struct streams *streams, struct channel_fds *for_jail,
		 struct channel_fds *for_launcher, struct error *err);
/* The number of a stream that is the jail's pty; or -1. */
int streams_find_terminal(const struct streams *streams);
/* `fd`, the jail's stdin, if /dev/stdin needs a Landlock rule; else -1. */
int stdin_to_allow(int fd);
/* In pid 1: marks each descriptor that the command is not to get to close at exec. */
int streams_close_others(const struct streams *streams, struct error *err);

/* In the launcher, once the jail has its ends. Takes over `from_jail`. */
int streams_connect(struct streams *streams, struct channel_fds *from_jail, struct error *err);
/* Returns how many ms the poll may take, or -1. */
int streams_interests(struct streams *streams, struct pollfd interests[STREAM_POLL_COUNT]);
void streams_serve(struct streams *streams, const struct pollfd interests[STREAM_POLL_COUNT]);
/* After the jail's end: passes on its last output, and gives back the input left unread. */
int streams_finish(struct streams *streams, struct error *err);
