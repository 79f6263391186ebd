#include "review/sensitive/sensitive.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "review/content/text.h"
#include "review/sensitive/configured_paths.h"
#include "review/sensitive/included_files.h"
#include "review/sensitive/names.h"

static const char *const parts_of_a_repository[] = { "HEAD",  "commondir", "config",
						     "hooks", "objects",   "refs" };

static const char link_out[] = "it is a link that leads out of the project";
static const char bare_repository[] =
	"it is part of a bare repository, whose configuration git would obey";

/* Holds nothing but the patterns of files.sensitive; NULL while there are none. */
static git_repository *profile_rules;
static struct strings profile_patterns;

int sensitive_add_patterns(const struct strings *patterns, struct error *err)
{
	if (!patterns->count)
		return 0;
	LIST_FOR_EACH (pattern, patterns)
		POOL_ADD(&profile_patterns, pool_printf("%s", *pattern + (**pattern == '/')));
	libgit2_start();
	if ((!profile_rules && git_repository_new(&profile_rules) < 0) ||
	    git_ignore_add_rule(profile_rules, strings_join(patterns, "\n")) < 0)
		return error_set(err, 0, "read files.sensitive: %s", git_error_last()->message);
	return 0;
}

static struct strings configured;
/* What the confinement kept from being read. The changes that may depend on it are sensitive. */
static struct strings unread_repositories;
static const char *unread_link;
static bool has_begun_finding;

static void add_repositories_above(const struct review *review, const char *path,
				   const char *previous, struct strings *found)
{
	ANCESTORS_FOR_EACH (directory, path) {
		if (!*path_below(path, directory) ||
		    (path_is_within(previous, directory) && !streq(previous, directory)))
			continue;

		AUTO_FREE char *git = path_join(directory, ".git");
		struct version host = { 0 };

		version_look_beneath(review->draft.project_layer->host_fd, git, &host);
		if (host.kind != KIND_ABSENT && !strings_contain(found, directory))
			POOL_ADD(found, pool_printf("%s", directory));
	}
}

/* The host's submodules and nested clones in which a jail has changed a file or made a commit. */
static struct strings inner_repositories(const struct review *review)
{
	struct strings found = { 0 };
	const char *previous = "";

	REPOSITORIES_FOR_EACH(repository, &review->git)
	if (*repository->place)
		POOL_ADD(&found, repository->place);
	LIST_FOR_EACH (item, &review->items) {
		add_repositories_above(review, item->change->path, previous, &found);
		previous = item->change->path;
	}
	return found;
}

void sensitive_begin_finding(const struct review *review)
{
	struct strings names = name_rules_literal();

	unread_repositories.count = 0;
	configured = configured_paths(review->project.path, &names, &unread_repositories);
	included_files_begin(review);
	has_begun_finding = true;
}

void sensitive_find_in_project(const struct review *review)
{
	struct strings inner = inner_repositories(review);

	if (!has_begun_finding)
		sensitive_begin_finding(review);
	has_begun_finding = false;
	configured_paths_add_inner(review->project.path, &inner, &configured, &unread_repositories);
	unread_link = included_files_find(review);
}

static bool profile_names(const char *path)
{
	int matched = 0;

	return profile_rules &&
	       (git_ignore_path_is_ignored(&matched, profile_rules, path) < 0 || matched);
}

/* A link in the place of a directory would supply all that lies beneath from anywhere. */
static const char *reason_by_project(const char *path, bool is_link)
{
	bool is_named = profile_names(path) || (is_link && profile_names(pool_printf("%s/", path)));

	LIST_FOR_EACH (directory, &configured)
		if (path_is_within(path, *directory) ||
		    (is_link && path_is_within(*directory, path)))
			return "git's configuration, or a link with a sensitive name, leads to it";
	LIST_FOR_EACH (pattern, &profile_patterns)
		is_named |= is_link && path_is_within(*pattern, path);
	if (is_named)
		return "files.sensitive names it";
	LIST_FOR_EACH (directory, &unread_repositories)
		if (path_is_within(path, *directory))
			return "remand cannot read all the configuration of its repository";
	return unread_link ? pool_printf("%s might run it: that link leads out of the project",
					 unread_link)
			   : NULL;
}

static const char *reason_by_name(const char *path, bool is_link, const char *ignored)
{
	const struct name_rule *rule = name_rule_for(path, is_link, ignored);

	return rule ? rule->reason : NULL;
}

/* Hooks name programs in node_modules/.bin, which would make every install sensitive. */
static const char *reason_by_reference(const char *path, bool is_link, const char *ignored)
{
	const char *by = ignored && path_has_component(path, "node_modules")
				 ? NULL
				 : included_by(path, is_link);

	return by ? pool_printf("%s runs or includes it", by) : NULL;
}

static const char *reason_by_target(const char *project, const char *path, const char *target)
{
	AUTO_FREE char *directory = path_parent(path);
	AUTO_FREE char *from = path_join(project, directory);
	AUTO_FREE char *joined = *target == '/' ? xstrdup(target) : path_join(from, target);
	AUTO_FREE char *end = path_normalize(joined);

	/* After a name, which may itself be a link, there is no telling where ".." goes. */
	while (starts_with(target, "../") || starts_with(target, "./") || streq(target, ".."))
		target += strcspn(target, "/") + (strchr(target, '/') != NULL);

	const char *inside = path_below(end, project);

	if (path_has_component(target, "..") || (!inside && !link_target_is_program(end)))
		return link_out;
	/* Whatever wrote to its harmless name would write there. */
	return inside && reason_by_name(inside, false, inside) ? "it is a link to a sensitive path"
							       : NULL;
}

static bool either_side_has(const struct layer *layer, const char *directory, const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);
	struct version draft = { 0 }, host = { 0 };

	version_look_beneath(layer->upper_fd, path, &draft);
	version_look_beneath(layer->host_fd, path, &host);
	return draft.kind != KIND_ABSENT || host.kind != KIND_ABSENT;
}

/* git takes any directory with these in it for a repository, and obeys its configuration. */
static bool makes_bare_repository(const struct layer *layer, const char *path)
{
	for (const char *tail = path; tail; tail = next_component(tail)) {
		ARRAY_FOR_EACH (part, parts_of_a_repository) {
			if (!path_is_within(tail, *part))
				continue;

			AUTO_FREE char *directory =
				must_have(strndup(path, tail - path - (tail != path)));

			if (either_side_has(layer, directory, "HEAD") &&
			    (either_side_has(layer, directory, "commondir") ||
			     (either_side_has(layer, directory, "objects") &&
			      either_side_has(layer, directory, "refs"))))
				return true;
		}
	}
	return false;
}

static const char *reason_by_held_link(const struct review *review, const struct item *item)
{
	struct side link = change_draft_side(item->layer, item->in_layer);
	AUTO(bytes_free) struct bytes target = { 0 };

	if (text_load(&link, &target) < 0)
		return link_out;
	return reason_by_target(review->project.path, link.path, target.data);
}

const char *sensitive_reason(const struct review *review, const struct item *item)
{
	const struct change *change = item->change;
	const char *vendored =
		item->ignored_in ? path_below(change->path, item->ignored_in->path) : NULL;
	bool is_link = change->draft.kind == KIND_LINK;

	if (!item_is_listed(item))
		return NULL;
	if (item->layer->is_git_directory)
		return reason_by_name(pool_printf(".git/%s", item->in_layer->path), is_link, NULL);

	const char *reason = reason_by_name(change->path, is_link, vendored)
				     ?: reason_by_project(change->path, is_link)
				     ?: reason_by_reference(change->path, is_link, vendored);

	if (reason || (is_link && (reason = reason_by_held_link(review, item))))
		return reason;
	if (change->draft.kind != KIND_ABSENT &&
	    makes_bare_repository(review->draft.project_layer, change->path))
		return bare_repository;
	return NULL;
}

const char *sensitive_if_checked_out(const char *project, const struct layer *layer,
				     const char *path, const char *link_target)
{
	const char *reason = reason_by_name(path, link_target != NULL, NULL)
				     ?: reason_by_project(path, link_target != NULL) ?: reason_by_reference(path, link_target != NULL, NULL);

	if (reason || (link_target && (reason = reason_by_target(project, path, link_target))))
		return reason;
	return streq(path_name(path), "HEAD") || makes_bare_repository(layer, path)
		       ? bare_repository
		       : NULL;
}
