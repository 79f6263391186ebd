/* The keeper's draft: mounted for the first jail, refreshed for each, and watched for new bases. */
#pragma once

#include "keeper/protocol.pb-c.h"
#include "overlay/moves.h"
#include "overlay/survey.h"

struct workspace {
	const char *draft_path, *project;
	struct draft draft;
	int user_fd, network_fd;
	int mount_fd; /* -1 until the first jail */
	struct strings hidden;
	int inotify_fd;       /* -1 if the upper directory cannot be watched */
	int64_t survey_at;    /* when the next survey is due; 0 if none is */
	int64_t survey_ms;    /* how long the last one took */
	off_t surveyed_bases; /* where the log of bases ended then */
	struct moves moves;
	int64_t round_at, round_ms; /* the same two for a round of those */
	bool needs_tidying;         /* the draft would hide the host's later saves for no reason */
	size_t held;                /* for KeeperReply */
	char *program;
};

void workspace_init(struct workspace *workspace, const char *draft_path, const char *project);

/* NULL if the mount serves such a jail; else how it differs. */
const char *workspace_misfit(struct workspace *workspace, const KeeperRequest *join, bool is_idle);

/* Readies the overlay for one more jail, and returns a copy of the mount for it. */
int workspace_admit(struct workspace *workspace, const KeeperRequest *join, bool is_first,
		    KeeperReply *reply, struct error *err);

/* Call when `inotify_fd` is readable, or is -1 while a jail runs. */
void workspace_schedule_survey(struct workspace *workspace);
/* Call while a jail runs, from `round_at` on, unless that is 0. */
void workspace_watch_host(struct workspace *workspace);
/* Records the bases of what was written since the last time. */
int workspace_catch_up(struct workspace *workspace, struct error *err);

/* Returns once the overlay is gone, which takes a sync of its whole file system. */
void workspace_close(struct workspace *workspace);
