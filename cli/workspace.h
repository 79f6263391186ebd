/* Gets a plan's overlays and namespaces from their keepers, and settles up when the jail ends. */
#pragma once

#include "cli/options.h"
#include "jail/enter.h"
#include "keeper/client.h"

struct workspace {
	const char *draft; /* its name; NULL if the jail has none */
	struct call keeper, commons;
	struct shared_namespaces shared;
	const char *ground_key; /* NULL if this jail neither takes a ground nor leaves one */
	int lifeline_fd;        /* readable only if one of the two has died; -1 with neither */
};

/* These set the two to work, in this order, and wait for neither. */
int workspace_call_keeper(struct workspace *workspace, const struct plan *plan, struct error *err);
int workspace_call_commons(struct workspace *workspace, const struct plan *plan, struct error *err);
/* Takes their answers, and fills in each `prepared_fd` that the plan lacks. */
int workspace_join(struct workspace *workspace, struct plan *plan, struct error *err);

/* From here on the jail counts as running until its init is gone, whatever befalls us. */
int workspace_announce(struct workspace *workspace, struct plan *plan, int init_pidfd,
		       struct error *err);

/* After the jail: sets the keeper to work, and leaves a ground, unless -1, for the next. */
void workspace_begin_leaving(const struct workspace *workspace, int new_ground_fd);
/* Says what is held, offers the review or applies, as the workspace mode has it. */
void workspace_leave(struct workspace *workspace, const struct invocation *invocation,
		     const struct plan *plan);
