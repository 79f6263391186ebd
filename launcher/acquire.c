/* The second step of a start: writes what the plan says is missing, and gets what a jail needs. */
#include <fcntl.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "host/jail_writable.h"
#include "host/record.h"
#include "host/wait.h"
#include "launcher/authority.h"
#include "launcher/launch.h"
#include "launcher/learn/learn.h"
#include "launcher/ownerless_view.h"
#include "launcher/pinning.h"
#include "launcher/shared_tmp.h"
#include "launcher/warnings.h"
#include "overlay/scan/copy_up_recovery.h"

/* A jail may have closed its home even to its owner. */
static int make_own_directory(const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) == 0 &&
	    ((status.st_mode & ALLPERMS) == 0700 || chmod(path, 0700) == 0))
		return 0;

	AUTO_FD int fd = make_directories(AT_FDCWD, path, err);

	return fd < 0 ? -1 : 0;
}

static int prepare_directories(const struct plan *plan, struct error *err)
{
	LIST_FOR_EACH (directory, &plan->writes.directories)
		if (make_own_directory(*directory, err) < 0)
			return -1;
	LIST_FOR_EACH (mount, &plan->mounts) {
		if (mount->kind == MOUNT_HOME && mount->source &&
		    make_own_directory(mount->source, err) < 0)
			return -1;
		if (mount_writes_host(mount) &&
		    jail_writable_mark(&plan->places, mount->path, err) < 0)
			return -1;
	}
	return 0;
}

static bool write_copy(const char *copy, const char *content)
{
	AUTO_FD int directory_fd =
		make_directories(AT_FDCWD, pool_keep(path_parent(copy)), &(struct error){ 0 });

	/* To replace one that another start has just written would take it from under its mount. */
	if (directory_fd >= 0 && flock(directory_fd, LOCK_EX) == 0 && access(copy, F_OK) < 0)
		replace_file(copy, 0600, content);
	return access(copy, F_OK) == 0;
}

/*
 * None of these is a reason not to start. Without its copy, the jail has the system's own file,
 * which it may read anyway. Filtered settings are no such copies: each is a MOUNT_TEXT.
 */
static void write_files(const struct plan *plan, struct acquired *acquired)
{
	LIST_FOR_EACH (cache, &plan->writes.caches)
		record_write(cache->directory, cache->name, cache->message, CAN_BE_MADE_AGAIN,
			     &(struct error){ 0 });
	LIST_FOR_EACH (copy, &plan->writes.copies) {
		const struct mount *mount = plan_mount_at(plan, copy->path);

		if (!write_copy(mount->source, copy->content))
			acquired_for(acquired, mount)->source = mount->path;
	}
}

/* Where the kernel refuses the view, each file that it would have closed gets a cover. */
static void make_ownerless_views(const struct plan *plan, struct acquired *acquired)
{
	struct mounts covers = { 0 };

	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->is_ownerless &&
		    (acquired_for(acquired, mount)->fd = ownerless_view(mount->path)) < 0)
			covers_add_private(&covers, mount->path);
	LIST_FOR_EACH (cover, &covers)
		if (!plan_hidden_at(plan, cover->path))
			POOL_ADD(&acquired->covers, *cover);
}

static int create_cgroup(struct launch *launch, struct error *err)
{
	const Limits *limits = launch->plan->limits;
	const struct cgroup_limits wanted = {
		.memory_bytes = limits->memory ? (uint64_t)limits->memory->value : 0,
		.cpus = limits->cpus ? limits->cpus->value : 0,
		/* One more for init, and one for its tracing thread. */
		.pids = limits->pids ? (uint64_t)limits->pids->value + 1 + launch->invocation->learn
				     : 0,
	};

	if ((!limits->memory && !limits->cpus && !limits->pids) ||
	    cgroup_create(&wanted, &launch->cgroup, err) == 0)
		return 0;
	if (!limits->required || limits->required->value)
		return error_cure(err, "or run without the limit: leave it out, or set "
				       "limits.required to false in a profile");
	if (!launch->invocation->quiet)
		report("going on without the limits on memory, cpus and pids: %s", err->text);
	return 0;
}

static void ask_for_news(const void *keeper, int socket_fd)
{
	keeper_ask_for_news(keeper, socket_fd);
}

static struct news_source news_source_of(const struct launch *launch)
{
	struct news_source source = { ask_for_news, &launch->services.keeper };

	source.is_stacked = launch->plan->workspace == WORKSPACE__MODE__ephemeral;
	LIST_FOR_EACH (mount, &launch->plan->mounts)
		if (mount->kind == MOUNT_DRAFT)
			POOL_ADD(&source.roots, mount->path);
	return source;
}

static void give_directories_to_jail(struct launch *launch)
{
	const struct services *services = &launch->services;
	struct jail *jail = &launch->jail;

	jail->watch_calls.source = news_source_of(launch);
	/* gVisor's file server has other paths than the host, so only init can tell. */
	jail->renames.has_more_layers =
		services->pinned_at || launch->plan->system || launch->plan->runsc;
	if (launch->layer.directory)
		POOL_ADD(&jail->resources.disk.directories, launch->layer.directory);
	if (services->draft)
		POOL_ADD(&jail->resources.disk.directories, services->keeper.directory);
	if (services->namespaces.directory)
		POOL_ADD(&jail->resources.disk.directories, services->namespaces.directory);
	if (services->draft && launch->plan->workspace != WORKSPACE__MODE__ephemeral)
		jail->renames.records =
			(struct records_place){ services->keeper.directory, copy_ups_path() };
}

static int prepare_auto(struct launch *launch, struct error *err)
{
	const char *directory = launch->services.keeper.directory;

	if (launch->plan->workspace != WORKSPACE__MODE__auto)
		return 0;
	if (quiet_apply_begin(&launch->quiet_apply, launch->plan, directory, err) == 0)
		launch->jail.errand = &launch->quiet_apply.errand;
	else
		report("changes will be applied only when a command ends: %s", err->text);
	return shared_tmp_acquire(&launch->acquired, directory, err);
}

/* The keeper has made the draft by now. On a full disk the jail goes without. */
static void prepare_feedback(struct acquired *acquired)
{
	const struct mount *mount = plan_mount_at(acquired->plan, JAIL_FEEDBACK);

	if (streq(mount->path, JAIL_FEEDBACK) && access(mount->source, F_OK) < 0 &&
	    create_file(AT_FDCWD, mount->source, 0600, "") < 0 && errno != EEXIST)
		acquired_for(acquired, mount)->source = "/dev/null";
}

/*
 * The trap cannot tell the loopback from the world, and a signal can fail a trapped call, which
 * Python and libpq then take for made. So a batch has it only for a grant or a report.
 */
static void choose_connect_trap(struct launch *launch)
{
	const struct network_plan *network = &launch->plan->network;
	struct jail *jail = &launch->jail;

	jail->network.traps_connects =
		!network->host &&
		(!jail->network.notices.is_batch || *network->grants || launch->invocation->report);
	if (jail->network.traps_connects)
		jail->filters.guard_options |= TRAP_CONNECTS;
}

/* What needs neither answer is done while the keeper and remand-ns work. */
static int join_services(struct launch *launch, struct error *err)
{
	if (services_call(&launch->services, &launch->acquired, err) < 0)
		return -1;
	last_review_start_ahead(&launch->last_review, launch->plan);
	new_files_begin(&launch->new_files, launch->invocation, launch->plan);

	struct error failure;
	int prepared = jail_prepare(&launch->jail, launch->plan, &failure);

	/* The keeper says some things only once, so it is always heard. */
	if (services_join(&launch->services, &launch->acquired, err) < 0)
		return -1;
	if (prepared < 0)
		*err = failure;
	return prepared;
}

int launch_acquire(struct launch *launch, struct error *err)
{
	const struct plan *plan = launch->plan;
	struct acquired *acquired = &launch->acquired;
	struct jail *jail = &launch->jail;

	*acquired = acquired_new(plan);
	if (launch->invocation->learn && plan->runsc)
		return error_at(err, plan->profile->isolation->origin,
				"--learn cannot trace a command on gVisor's kernel; learn with "
				"--isolation namespaces, and grant the same paths here");
	if (plan->limits->time)
		wait_set_deadline(monotonic_ms() + (int64_t)(plan->limits->time->value * 1000));

	/* The claim is first, since state of a later release must stop us before any write. */
	if ((plan->project.path && project_claim_state(&plan->project, err) < 0) ||
	    filters_prepare(plan, &jail->filters, err) < 0 || prepare_directories(plan, err) < 0)
		return -1;
	write_files(plan, acquired);
	filters_store(&jail->filters);
	make_ownerless_views(plan, acquired);
	if (!launch->invocation->quiet)
		warnings_print(plan, &plan->notes);
	else if (plan->stack.trust_failure) /* one of those notes, but an error */
		report("%s", plan->stack.trust_failure);
	/* In this order, so that no child that writes the home has a secret in its memory. */
	if (home_prepare(&launch->home, acquired, launch->invocation, err) < 0 ||
	    system_layer_acquire(&launch->layer, acquired, launch->invocation->report, err) < 0 ||
	    secret_values_fetch(acquired, &jail->network.secrets, err) < 0)
		return -1;
	command_log_prepare(&jail->command_log, plan, &jail->network.secrets);
	if (launch->invocation->learn && !(jail->trace = learn_prepare(plan, err)))
		return -1;
	if (!launch->invocation->quiet)
		warnings_print(plan, &acquired->notes);
	if (pinning_start(plan, err) < 0 || login_start(&launch->login, plan, err) < 0 ||
	    /* Late, since from here on the jail counts as running, and a discard is refused. */
	    join_services(launch, err) < 0 ||
	    authority_prepare(&launch->services.namespaces, acquired, &jail->network, err) < 0 ||
	    pinning_check(plan, launch->services.pinned_at, launch->invocation->quiet, err) < 0 ||
	    prepare_auto(launch, err) < 0 ||
	    /* Later still: it can move us to a scope, which a new keeper must not inherit. */
	    create_cgroup(launch, err) < 0)
		return -1;
	prepare_feedback(acquired);
	give_directories_to_jail(launch);
	jail->network.traffic.is_quiet = launch->invocation->quiet;
	jail->network.notices.is_batch = launch->invocation->verb->id == VERB_EXEC;
	choose_connect_trap(launch);
	return network_prepare(&jail->network, plan, err);
}
