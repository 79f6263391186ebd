/*
 * One layer of a draft that jails are using. Its upper directory is watched, and scanned soon after
 * a jail has written to it, so that each base is recorded before the host is likely to save.
 */
#pragma once

#include "overlay/scan/first_index.h"
#include "overlay/scan/scan.h"
#include "overlay/watch/watch.h"
#include "worker/news.h"
#include "worker/quiet.h"
#include "worker/timer.h"

struct mounted_layer {
	struct draft *draft;
	struct layer *layer;
	uint32_t number;     /* its place in the draft */
	unsigned generation; /* grows whenever what the mount shows may have changed */
	struct news news;

	int inotify_fd; /* on the upper directory; -1 if that cannot be watched */
	struct timer scan;
	off_t scanned_bases; /* where the log of bases ended at the last scan */
	struct first_index first_index;
	struct quiet quiet;

	/* What the last scan found. */
	bool made_changes, holds_changes; /* for KeeperReply */
	bool needs_pruning;               /* it would hide the host's later saves for no reason */
	bool covers_files, hides_new_names;
	bool may_have_conflicts; /* or the host has saved something since */
	struct heap_strings unchanged, unseen;
	struct scan held; /* its changes, and no more */
	char *outdated;   /* one path at which jails do not see what the host has; or NULL */

	/* These are for host_events.h. */
	struct watch watch;
	struct timer watch_pass, refresh;
	int64_t pass_ms;           /* that the present pass has taken */
	unsigned unchecked_events; /* after which nobody has asked whether the draft lags */
	int64_t burst_began;       /* and how many refreshes there have been since */
	int burst;
	int refreshes_due; /* one passes over what a jail is using at that moment */
	bool may_be_stale; /* likewise, until there is one with no jail running */
	bool wants_lower_copies;
	bool puts_pass_off;  /* until the next jail */
	struct timer listen; /* with no jail, the watch is not heard until this is due */
	bool keeps_saves;
	struct heap_strings saved; /* the host's paths, since the draft last caught up */
	uint64_t ignore_file_saves, answers_stamp;
	bool has_asked_git; /* about `saved` */
	bool cannot_ask_git;
	bool has_renewed; /* a held source */
	size_t left_out;  /* see overlay/sync/other_group.h */
};

void mounted_layer_init(struct mounted_layer *mounted, struct draft *draft, uint32_t number);
void mounted_layer_free(struct mounted_layer *mounted);

/* Call when `inotify_fd` is readable, or is -1 while a jail runs. */
void mounted_layer_schedule_scan(struct mounted_layer *mounted);
/* Has the overlay look each path up anew. */
int mounted_layer_refresh(struct mounted_layer *mounted, struct error *err);

/* The rest want the draft's lock, and the first two want the overlay unmounted. */

int mounted_layer_prune(struct mounted_layer *mounted, struct error *err);
int mounted_layer_mount(struct mounted_layer *mounted, struct error *err);
/* Ends the session too. No jail may hold the overlay. */
int mounted_layer_unmount(struct mounted_layer *mounted, struct error *err);
/* Records the bases of what was written since the last time. */
int mounted_layer_scan(struct mounted_layer *mounted, struct error *err);
/* The same, but it stops as soon as `yield_fd` has input, and is then due again. */
void mounted_layer_scan_until(struct mounted_layer *mounted, int yield_fd);
/* Brings the host's saves into the copies that are no change. */
int mounted_layer_update_copies(struct mounted_layer *mounted, struct error *err);
