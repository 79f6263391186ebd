/* Sorts the mounts into a tree, and decides of each whether the one around it makes it needless. */
#include "profiles/plan/planner.h"

#include <unistd.h>

#include "base/path.h"
#include "profiles/trust.h"

static bool is_remands_own(const struct mount *mount)
{
	return mount->kind == MOUNT_SCAFFOLD || mount->kind == MOUNT_TMPFS ||
	       mount->kind == MOUNT_HOME || mount->kind == MOUNT_SYSTEM;
}

/* The order of mounts at one path. Grants go from the widest down, each the user's own first. */
enum precedence {
	DRAFT,
	WRITE,
	STOCK_WRITE,
	CACHE,
	STOCK_CACHE,
	READ,
	STOCK_READ,
	THE_REST, /* in the order of their kinds */
};

static int precedence(const struct mount *mount)
{
	bool is_stock = origin_is_stock(mount->origin);

	if (mount->kind == MOUNT_DRAFT)
		return DRAFT;
	if (mount_writes_host(mount))
		return is_stock ? STOCK_WRITE : WRITE;
	if (mount->kind == MOUNT_CACHE)
		return is_stock ? STOCK_CACHE : CACHE;
	if (mount->kind == MOUNT_HOST)
		return is_stock ? STOCK_READ : READ;
	return THE_REST + mount->kind;
}

static int compare_mounts(const void *left, const void *right)
{
	const struct mount *a = left, *b = right;

	return path_compare(a->path, b->path) ?: precedence(a) - precedence(b);
}

/* Each of these says whether the mount is needed inside `parent`, and may adjust it. */
static bool keep_grant(struct mount *grant, const struct mount *parent)
{
	bool same_path = streq(grant->path, parent->path);

	if (is_remands_own(parent))
		return true;
	if (grant->access == ACCESS_WRITE)
		return !mount_writes_host(parent);

	/* A stock profile reads toolchains wherever they are, and never means to narrow. */
	if (parent->access != ACCESS_WRITE || origin_is_stock(grant->origin))
		return false;
	if (parent->kind == MOUNT_DRAFT)
		grant->kind = MOUNT_DRAFT_PART;
	return parent->kind == MOUNT_DRAFT || !same_path;
}

/* A stock profile's cache gives way to whatever the user has let the jail write. */
static bool keep_cache(const struct mount *cache, const struct mount *parent)
{
	if (is_remands_own(parent) || parent->access != ACCESS_WRITE)
		return parent->kind != MOUNT_DRAFT || !origin_is_stock(cache->origin);
	return parent->kind != MOUNT_CACHE && !streq(cache->path, parent->path) &&
	       !origin_is_stock(cache->origin);
}

static bool keep_link(struct mount *link, const struct mount *parent)
{
	if (link->is_pinned)
		return mount_writes_host(parent);

	/* In a home, a save by rename would replace the link and never reach the host's file. */
	link->is_pinned = parent->kind == MOUNT_HOME || parent->is_shared;
	return link->makes_mount_point && !streq(link->path, parent->path);
}

static bool keep(const struct plan *plan, struct mount *mount, const struct mount *parent)
{
	bool is_git_directory =
		parent->kind == MOUNT_DRAFT && !streq(parent->path, plan->project.path);

	mount->makes_mount_point = is_remands_own(parent);
	if (parent->kind == MOUNT_COVER || parent->kind == MOUNT_LINK)
		return false;
	if (parent->kind == MOUNT_SYSTEM)
		return plan_system_keeps(plan, mount);
	switch (mount->kind) {
	case MOUNT_HOST:
		return keep_grant(mount, parent);
	case MOUNT_CACHE:
		return keep_cache(mount, parent);
	case MOUNT_DRAFT:
		return true;
	case MOUNT_COVER:
		/* In the project, the keeper hides it in a way that outlasts the host's saves. */
		return parent->kind == MOUNT_HOST || parent->kind == MOUNT_PROC ||
		       parent->kind == MOUNT_CACHE || is_git_directory;
	case MOUNT_LINK:
		return keep_link(mount, parent);
	case MOUNT_DEVICE:
		return parent->kind != MOUNT_DEVICE;
	case MOUNT_SCAFFOLD:
		return mount->makes_mount_point && !streq(mount->path, parent->path);
	default:
		return is_remands_own(parent) || !streq(mount->path, parent->path);
	}
}

/*
 * A mount point cannot be renamed, but the directories above it can, and the next jail would find
 * it uncovered under its new name. So each of those becomes a mount point too.
 */
static void pin_directories_between(struct plan *plan, struct mount parent, const char *path)
{
	for (const char *slash = strchr(path_below(path, parent.path), '/'); slash;
	     slash = strchr(slash + 1, '/')) {
		parent.path = parent.source = pool_printf("%.*s", (int)(slash - path), path);
		parent.makes_mount_point = false;
		POOL_ADD(&plan->mounts, parent);
	}
}

static void sort_and_prune(struct plan *plan)
{
	struct mounts candidates = plan->mounts;

	LIST_SORT(&candidates, compare_mounts);
	plan->mounts.count = 0;
	LIST_FOR_EACH (mount, &candidates) {
		const struct mount *parent =
			plan->mounts.count ? plan_mount_at(plan, mount->path) : NULL;

		if (parent && !keep(plan, mount, parent))
			continue;
		if (parent && mount_writes_host(parent))
			pin_directories_between(plan, *parent, mount->path);
		POOL_ADD(&plan->mounts, *mount);
	}
}

/* Whether some grant, before any is dropped, would show `path`. */
static bool is_granted(const struct plan *plan, const char *path, enum access least)
{
	LIST_FOR_EACH (mount, &plan->mounts)
		if ((mount->kind == MOUNT_HOST ||
		     (mount->kind == MOUNT_CACHE && least == ACCESS_READ)) &&
		    mount->access >= least && path_is_within(path, mount->path))
			return true;
	return false;
}

static int guard_own_directory(struct plan *plan, const struct resolved *directory,
			       struct error *err)
{
	LIST_FOR_EACH (link, &directory->links)
		if (is_granted(plan, link->path, ACCESS_WRITE))
			return error_set(err, 0,
					 "the jail could replace the link %s, which leads to "
					 "remand's own %s; narrow the write grant",
					 link->path, directory->path);

	/* Only what exists can be covered, and the jail must not be the one to make it. */
	if (!directory->type && is_granted(plan, directory->path, ACCESS_READ))
		POOL_ADD(&plan->writes.directories, directory->path);
	return 0;
}

/* Making it here, for this user alone, would shut every other user out of remand. */
static int guard_system_config(const struct plan *plan, struct error *err)
{
	if (!is_granted(plan, SYSTEM_CONFIG, ACCESS_WRITE) || access(SYSTEM_CONFIG, F_OK) == 0 ||
	    access("/etc", W_OK) < 0)
		return 0;
	return error_set(err, 0,
			 "the jail could make " SYSTEM_CONFIG
			 ", which remand takes profiles from; make that directory first, or narrow "
			 "the write grant");
}

static void cover_hidden(struct plan *plan)
{
	LIST_FOR_EACH (hidden, &plan->hidden) {
		struct stat status = { .st_mode = S_IFDIR };
		bool will_exist = lstat(hidden->text, &status) == 0;

		LIST_FOR_EACH (directory, &plan->writes.directories)
			will_exist |= path_is_within(*directory, hidden->text);
		if (will_exist)
			POOL_ADD(&plan->mounts,
				 (struct mount){ MOUNT_COVER, hidden->text,
						 .is_directory = S_ISDIR(status.st_mode),
						 .origin = hidden->origin });
	}
}

static void drop_hidden_system_paths(struct plan *plan)
{
	size_t kept = 0;

	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->kind != MOUNT_HOST || !plan_hidden_at(plan, mount->path))
			plan->mounts.items[kept++] = *mount;
	plan->mounts.count = kept;
}

/* Also through a read-only part, which is itself a mount on one of that directory's names. */
static bool is_in_written_directory(const struct plan *plan, const char *path)
{
	const struct mount *mount = plan_mount_at(plan, pool_keep(path_parent(path)));

	return mount_writes_host(mount) ||
	       (mount->kind == MOUNT_HOST && is_in_written_directory(plan, mount->path));
}

/* There, only a cover can hide, and the kernel removes that when the host replaces the path. */
static void warn_of_weak_covers(struct plan *plan)
{
	LIST_FOR_EACH (hidden, &plan->hidden) {
		const struct mount *mount = plan_mount_at(plan, hidden->text);
		bool is_direct = plan->workspace == WORKSPACE__MODE__direct &&
				 path_is_within(hidden->text, plan->project.path);

		if (hidden->origin && is_in_written_directory(plan, hidden->text))
			plan_warn(plan, hidden->origin,
				  "%s is hidden only until the host makes or replaces it; to keep "
				  "it hidden, use workspace auto in place of %s",
				  hidden->text, is_direct ? "direct" : "the write grant");
		else if (mount->kind == MOUNT_CACHE ||
			 (mount->kind == MOUNT_DRAFT && !streq(mount->path, plan->project.path)))
			plan_note(plan, hidden->origin, "%s is hidden only until the host makes it",
				  hidden->text);
	}
}

static bool project_file_narrows(const Profile *profile)
{
	const Texts *lists[] = { profile->files->hide, profile->network->deny };

	ARRAY_FOR_EACH (list, lists)
		TEXTS_FOR_EACH (item, *list)
			if (streq((*item)->origin->file, PROJECT_FILE))
				return true;
	return false;
}

static void warn_if_writable(struct plan *plan, const char *profile)
{
	struct resolved resolved = path_resolve(profile);
	const struct mount *mount = plan_mount_at(plan, resolved.path);

	if (mount_writes_host(mount))
		plan_warn(plan, mount->origin,
			  "the jail can change the profile %s, and so widen later jails; "
			  "to prevent it, add that file to --read",
			  resolved.path);
	LIST_FOR_EACH (link, &resolved.links)
		if (mount_writes_host(mount = plan_mount_at(plan, link->path)))
			plan_warn(plan, mount->origin,
				  "the jail can point the link %s at another profile, and so widen "
				  "later jails; name its target instead",
				  link->path);
}

/* The user's configuration is hidden, but a profile there can be a link into their dotfiles. */
static void warn_of_writable_profiles(struct plan *plan)
{
	LIST_FOR_EACH (path, &plan->stack.paths)
		warn_if_writable(plan, *path);
	/* A changed file is not trusted, but a jail could still remove what it hides or denies. */
	if (project_file_narrows(plan->profile))
		warn_if_writable(plan, pool_keep(path_join(plan->project.path, PROJECT_FILE)));
}

int plan_sort_mounts(struct plan *plan, struct error *err)
{
	if (guard_own_directory(plan, &plan->places.state, err) < 0 ||
	    guard_own_directory(plan, &plan->places.config, err) < 0 ||
	    guard_system_config(plan, err) < 0)
		return -1;
	drop_hidden_system_paths(plan);
	cover_hidden(plan);
	sort_and_prune(plan);
	warn_of_weak_covers(plan);
	warn_of_writable_profiles(plan);
	return 0;
}

void plan_insert_mount(struct plan *plan, struct mount mount)
{
	POOL_ADD(&plan->mounts, mount);

	struct mount *place = plan->mounts.items + plan->mounts.count - 1;

	for (; path_compare(place[-1].path, mount.path) > 0; place--)
		place[0] = place[-1];
	*place = mount;
}
