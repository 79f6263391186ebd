#include "launcher/home/home.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "host/given_path.h"
#include "host/jail_writable.h"
#include "host/wait.h"
#include "jail/home_points.h"
#include "launcher/home/changes.h"
#include "launcher/home/fill.h"
#include "launcher/home/mount_points.h"
#include "launcher/home/tree_copy.h"

/* What a child may read, and what it may write. */
struct home_access {
	struct strings readable, writable;
};

static int run_confined(child_job *job, const void *context, struct home_access access,
			struct bytes *answer, struct error *err)
{
	const struct file_rule files[] = { { MAY_READ, access.readable },
					   { MAY_WRITE, access.writable },
					   { 0 } };
	const struct confinement confinement = {
		files,
		.capabilities = CAPABILITY(CAP_DAC_OVERRIDE),
		.calls = CALLS_OF_HOME,
		.is_optional = true,
	};

	return confine_child(&confinement, job, context, answer, err);
}

static int write_confined(child_job *job, const void *context, struct home_access access,
			  struct error *err)
{
	return run_confined(job, context, access, NULL, err);
}

static int remove_confined(const char *directory, struct error *err)
{
	const char *real = path_resolve(directory).path;

	if (rmdir(real) == 0 || errno == ENOENT)
		return 0;
	if (write_confined(tree_empty, real, (struct home_access){ .writable = WORDS(real) }, err) <
	    0)
		return error_context(err, "empty %s", directory);
	return rmdir(real) < 0 ? error_set(err, errno, "remove %s", directory) : 0;
}

static int lock_directory(int dir_fd, const char *name, int flags)
{
	AUTO_FD int fd = open_directory(dir_fd, name);

	return fd < 0 || flock(fd, LOCK_EX | flags) < 0 ? -1 : fd_take(&fd);
}

/* Each is locked by its launcher, so one that is not was left by a launcher that was killed. */
static void sweep(const char *directory, int directory_fd)
{
	AUTO(strings_free) struct heap_strings names = { 0 };

	list_directory(directory_fd, &names);
	LIST_FOR_EACH (name, &names) {
		AUTO_FD int fd = lock_directory(directory_fd, *name, LOCK_NB);

		if (fd >= 0)
			remove_confined(pool_keep(path_join(directory, *name)),
					&(struct error){ 0 });
	}
}

/* The lock is on the directory above the home, whose mode no jail can change. */
const char *fresh_directory_make(const struct plan *plan, struct error *err)
{
	const char *directory = pool_printf("%s/fresh-homes", plan->places.state.path);
	char *place = pool_printf("%s/XXXXXX", directory);
	AUTO_FD int directory_fd = make_directories(AT_FDCWD, directory, err);

	if (directory_fd < 0 || wait_for_lock(directory_fd, directory, err) < 0)
		return NULL;
	sweep(directory, directory_fd);
	if (mkdtemp(place) && lock_directory(AT_FDCWD, place, 0) >= 0)
		return place;
	error_fill(err, errno, "make a fresh home in %s", directory);
	return NULL;
}

int fresh_directory_remove(const char *directory, struct error *err)
{
	return remove_confined(directory, err);
}

static int make_fresh(struct home *home, struct acquired *acquired, struct error *err)
{
	const struct plan *plan = acquired->plan;
	const char *place = fresh_directory_make(plan, err);

	if (!place)
		return -1;
	home->is_fresh = true;
	home->path = pool_printf("%s/home", place);
	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->kind == MOUNT_HOME && streq(mount->path, plan->places.home.path))
			acquired_for(acquired, mount)->source = home->path;
	return 0;
}

static int choose_place_to_keep(struct home *home, const struct plan *plan, const char *given,
				struct error *err)
{
	if (plan->home != HOME__MODE__fresh)
		return error_set(err, 0,
				 "--keep-home needs --home fresh; this home is kept at %s anyway",
				 plan->home_store);
	if (!(home->keep_at = given_path_check(&plan->places, plan->project.path, given, err)))
		return error_context(err, "--keep-home %s", given);

	AUTO_FD int fd = open(given, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	ssize_t count = fd < 0 ? -1 : count_names(fd, "");

	if (count < 0 && errno != ENOENT)
		return error_set(err, errno, "--keep-home %s", given);
	if (count > 0)
		return error_set(err, 0, "--keep-home %s: it is not empty; name a new directory",
				 given);
	if (!*given || access(pool_keep(path_parent(home->keep_at)), W_OK) < 0)
		return error_set(err, *given ? errno : ENOENT, "--keep-home %s", given);
	return 0;
}

static int read_put(const struct plan *plan, const char *given, struct put *put, struct error *err)
{
	const char *colon = strrchr(given, ':');

	*put = (struct put){ given,
			     colon ? pool_printf("%.*s", (int)(colon - given), given) : given,
			     colon ? colon + 1 : "" };
	if (!(put->source = given_path_check(&plan->places, plan->project.path, put->file, err)))
		return -1;
	if (access(put->file, R_OK) < 0)
		return error_set(err, errno, "read %s", put->file);

	const struct planned_text *cover = plan_hidden_at(plan, put->source);

	if (cover && cover->origin)
		return error_set(err, 0, "%s hides it; put a copy of it, or hide less",
				 origin_text(cover->origin));
	if (cover || path_is_within(plan->places.state.path, put->source))
		return error_set(err, 0,
				 "remand's own state and configuration are never visible; name a "
				 "path that has neither");
	return 0;
}

static int fill(struct filling *filling, const struct strings *puts, struct error *err)
{
	struct resolved skeleton = path_resolve(SKELETON);
	char *staging = pool_printf("%s@put-XXXXXX", filling->home);
	struct home_access access = { 0 };

	POOL_ADD(&access.writable, filling->home);
	if (skeleton.type)
		POOL_ADD(&access.readable, skeleton.path);
	LIST_FOR_EACH (given, puts) {
		struct put put;

		if (read_put(filling->plan, *given, &put, err) < 0)
			return error_context(err, "--put %s", *given);
		POOL_ADD(&filling->puts, put);
		POOL_ADD(&access.readable, put.source);
	}
	if (!puts->count)
		return write_confined(home_fill, filling, access, err);
	if (!(filling->staging = mkdtemp(staging)))
		return error_set(err, errno, "make %s", staging);
	POOL_ADD(&access.writable, staging);

	int result = write_confined(home_fill, filling, access, err);

	remove_confined(staging, &(struct error){ 0 });
	return result;
}

static int read_confined(child_job *job, const struct home *home, const struct plan *plan,
			 struct bytes *answer, struct error *err)
{
	const struct home_comparison comparison = { plan, path_resolve(home->path).path,
						    home->before };

	return confine_reading_child(WORDS(comparison.home), job, &comparison, answer, err) < 0
		       ? error_context(err, "list %s", home->path)
		       : 0;
}

static int renew_mount_points(struct acquired *acquired, struct error *err)
{
	const struct plan *plan = acquired->plan;
	struct bytes answer;

	if (!plan->home_store || (!plan->writes.home_files.count && !plan->writes.swept.count))
		return 0;
	if (run_confined(
		    home_renew_mount_points, plan,
		    (struct home_access){ .writable = WORDS(path_resolve(plan->home_store).path) },
		    &answer, err) < 0)
		return -1;
	if (answer.size)
		POOL_ADD(&acquired->notes,
			 (struct note){ pool_printf("your files cover the private home's own %s; "
						    "those are still in %s",
						    answer.data, plan->home_store),
					NULL, true, true });
	return 0;
}

int home_prepare(struct home *home, struct acquired *acquired, const struct invocation *invocation,
		 struct error *err)
{
	const struct plan *plan = acquired->plan;
	const Flag *skeleton = plan->profile->inherit->skeleton;
	bool has_skeleton = skeleton && skeleton->value;

	*home = (struct home){ plan->home_store };
	if (renew_mount_points(acquired, err) < 0)
		return -1;
	/* First, or it would take an empty file that is put in for an earlier jail's mount point.
	 */
	home_points_settle(plan, &(struct mounts){ 0 });
	if (!has_skeleton && !invocation->puts.count && !invocation->keep_home &&
	    !invocation->report)
		return 0;
	if ((invocation->keep_home &&
	     choose_place_to_keep(home, plan, invocation->keep_home, err) < 0) ||
	    (!home->path && make_fresh(home, acquired, err) < 0))
		return -1;

	AUTO_FD int fd = make_directories(AT_FDCWD, home->path, err);
	struct filling filling = { plan, path_resolve(home->path).path,
				   .has_skeleton = has_skeleton };

	if (fd < 0 || ((has_skeleton || invocation->puts.count) &&
		       fill(&filling, &invocation->puts, err) < 0))
		return -1;
	return invocation->report ? read_confined(home_list, home, plan, &home->before, err) : 0;
}

int home_changes(const struct home *home, const struct plan *plan, struct bytes *changes,
		 struct error *err)
{
	/* The jail may have closed it. A start that failed early has made none. */
	return !home->before.data || chmod(home->path, 0700) < 0
		       ? 0
		       : read_confined(home_compare, home, plan, changes, err);
}

/* Its links are a jail's work, so no later grant may lead through them. */
static int keep(const struct home *home, const struct plan *plan, struct error *err)
{
	AUTO_FD int dir_fd = open_parent(AT_FDCWD, home->keep_at);
	const char *name = path_name(home->keep_at);

	/* It had none at the start. */
	if (dir_fd < 0 && errno == ELOOP)
		return error_set(err, 0, "a directory in that path has been replaced by a link");
	if (dir_fd < 0 || (unlinkat(dir_fd, name, AT_REMOVEDIR) < 0 && errno != ENOENT))
		return error_set(err, errno, "make room for the home");
	if (chmod(home->path, 0700) < 0)
		return error_set(err, errno, "open %s", home->path);
	if (jail_writable_mark(&plan->places, home->keep_at, err) < 0)
		return -1;
	if (renameat(AT_FDCWD, home->path, dir_fd, name) == 0)
		return 0;
	if (errno != EXDEV || mkdirat(dir_fd, name, 0700) < 0)
		return error_set(err, errno, "move the home");

	const struct tree_pair trees = { path_resolve(home->path).path, home->keep_at };

	return write_confined(tree_copy_into, &trees,
			      (struct home_access){ WORDS(trees.from), WORDS(trees.to) }, err);
}

int home_finish(struct home *home, const struct plan *plan, bool has_run, struct error *err)
{
	if (!home->is_fresh)
		return 0;

	const char *place = pool_keep(path_parent(home->path));

	home->is_fresh = false;
	if (!has_run || !home->keep_at || keep(home, plan, err) == 0)
		return remove_confined(place, err);

	/* Out of the next sweep's way. */
	const char *rescued =
		pool_printf("%s/kept-home-%s", plan->places.state.path, path_name(place));

	error_prepend(err, "--keep-home %s", home->keep_at);
	return error_cure(err, "the home is at %s",
			  rename(home->path, rescued) == 0 ? rescued : home->path);
}
