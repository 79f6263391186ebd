/*
 * Takes the points of a draft's history that its jails give rise to: when a command that changed
 * something ends, and when the draft has been quiet for two seconds.
 *
 * A command's point is taken after its launcher has the answer, and before the next request is
 * read. So it adds nothing to that command, and the next cannot get in its way.
 */
#pragma once

#include "keeper/protocol.pb-c.h"
#include "overlay/points/log.h"
#include "worker/mounted_draft.h"

struct point_taker {
	struct points points;
	unsigned scans;        /* of all the layers, when the next two were found */
	uint64_t stamp;        /* of the draft's changes */
	int64_t newest;        /* the latest ctime that a change has had */
	int64_t changed_since; /* by monotonic_ms; 0 if the last point has all of it */
	struct timer quiet, owed;
	bool has_asked_for_owed;
};

/* Call before a jail gets the draft. Held work that has no history yet, as 0.2.0's, gets a point.
 */
void point_taker_begin_command(struct point_taker *taker, struct mounted_draft *draft);

/* Call when a review is to empty the draft. It takes the points for that, also an owed one. */
void point_taker_forget_changes(struct point_taker *taker);

/* Whether the end of a command may be worth a point. It was admitted at `joined`, a ctime. */
bool point_taker_wants(struct point_taker *taker, const struct mounted_draft *draft,
		       int64_t joined);

/* Wants the lock. `leave` is the launcher's request, or NULL if that was killed. */
void point_taker_end_command(struct point_taker *taker, struct mounted_draft *draft,
			     const KeeperRequest *leave, int64_t joined);

/* Whether a jail that is about to start has to wait for the point of the last one. */
bool point_taker_delays_start(struct point_taker *taker, struct mounted_draft *draft);

/* Does what is due, and returns when there will be more, or `latest`. */
int64_t point_taker_work(struct point_taker *taker, struct mounted_draft *draft, bool jails_run,
			 int64_t latest);
