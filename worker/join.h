/* Makes a draft ready for one more jail: mounted, and showing the host's present files. */
#pragma once

#include "keeper/protocol.pb-c.h"
#include "worker/mounted_draft.h"

struct join {
	const KeeperRequest *request;
	bool is_first;      /* no other jail runs, so this one begins a session */
	unsigned *jobs_run; /* for this jail so far: it waits for each kind at most once */
	KeeperReply *reply; /* gets the details of a failure */
};

/* NULL if the mounts can serve this jail; otherwise how the jails differ that they were made for.
 */
const char *join_mismatch(struct mounted_draft *mounted, const struct join *join);

/*
 * After mounted_draft_unmount, and before the next jail asks. Returns false if a new keeper is to
 * do it, as for any draft that still holds something.
 */
bool join_mount_again(struct mounted_draft *mounted);

/* May return MUST_WAIT. */
int join_prepare(struct mounted_draft *mounted, const struct join *join, struct error *err);
