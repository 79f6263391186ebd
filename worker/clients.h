/* Answers the requests of keeper/protocol.proto, and knows which jails run on the draft. */
#pragma once

#include "keeper/protocol.pb-c.h"
#include "worker/jail_mount.h"
#include "worker/linger.h"
#include "worker/mounted_draft.h"
#include "worker/points.h"

struct worker_client {
	int socket_fd;
	int init_fd;            /* a pidfd, for as long as its jail may hold the mount */
	bool is_running;        /* its jail may be writing */
	KeeperRequest *request; /* that waits for its answer; or NULL */
	unsigned jobs_run;      /* see join.h */
	int64_t joined;         /* as a ctime; 0 unless its jail can write to the draft */
	struct jail_mount mounts[MOST_LAYERS];
	bool watches_files; /* so its jail has `news_fd` */
	int news_fd;
	bool was_given_overlay;
	bool has_unmounted_draft; /* it is a review, and no jail starts until it hangs up */
};

struct worker {
	struct mounted_draft draft;
	LIST_OF(struct worker_client) clients; /* the oldest first */
	struct point_taker point_taker;
	int64_t idle_since;
	struct lingering linger;
	bool is_retiring; /* it takes no more jails, and exits once the mount is free */
};

bool worker_has_jails(const struct worker *worker);
bool worker_waits_for_review(const struct worker *worker);
/* A client that gets no answer tries again, and starts the next keeper. */
void worker_retire(struct worker *worker);

/* Call when the client's socket is readable. */
void worker_receive(struct worker_client *client);
/* Answers what can be answered now. Returns whether anything still waits for the lock or a job. */
bool worker_answer(struct worker *worker);
/*
 * Forgets the clients that have gone, refreshes the ephemeral overlays of the others, and sends
 * the news to those that watch files.
 */
void worker_sweep(struct worker *worker);
