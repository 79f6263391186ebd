/* run and exec: from a command line to a jail, and on to its exit status. */
#pragma once

#include "cli/options.h"
#include "jail/jail.h"
#include "launcher/home/home.h"
#include "launcher/home/new_files.h"
#include "launcher/login.h"
#include "launcher/quiet_apply.h"
#include "launcher/review_start.h"
#include "launcher/run_report.h"
#include "launcher/services.h"
#include "launcher/system_layer.h"

struct launch {
	const struct invocation *invocation;
	struct run_report report;

	/* Step 1, plan. */
	const struct plan *plan;

	/* Step 2, acquire. */
	struct acquired acquired;
	struct home home;
	struct system_layer layer;
	struct login login;
	struct services services;
	struct new_files new_files;
	struct quiet_apply quiet_apply;
	struct last_review last_review;
	struct cgroup *cgroup; /* or NULL */

	/* Step 3, start. */
	int64_t began; /* by the clock that stamps files */
	struct jail jail;
	struct outcome outcome;
};

/* Both return the exit status; or -1 if remand itself failed. */
int launch(struct invocation *invocation, struct error *err);
int launch_attach(struct invocation *invocation, struct error *err);

int launch_acquire(struct launch *launch, struct error *err);
/* Returns as `launch` does. If a step has failed, `err` holds that failure. */
int launch_finish(struct launch *launch, bool has_failed, struct error *err);
