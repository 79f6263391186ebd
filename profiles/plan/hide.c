/* files.hide: turns its paths and patterns into the real paths that the jail must not see. */
#include "profiles/plan/planner.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "profiles/plan/git_facts.h"
#include "profiles/plan/links.h"
#include "profiles/plan/pattern.h"

/* NULL unless the draft is pinned. Its copy may have files and links that the host has lost. */
static const char *pinned_project(const struct plan *plan)
{
	if (!plan->project.path || !plan->profile->files->hide->n_items ||
	    plan->workspace == WORKSPACE__MODE__direct || plan->workspace == WORKSPACE__MODE__none)
		return NULL;

	const char *pin =
		pool_printf("%s/" PINNED_PROJECT, draft_path(plan->project.state, plan->draft));

	return access(pin, F_OK) == 0 ? path_resolve(pin).path : NULL;
}

/* A directory is hidden whole, so a final "/" or "/" "**" adds nothing. */
static char *without_trailing_wildcard(const char *text)
{
	char *trimmed = pool_printf("%s", text);

	for (size_t length; (length = strlen(trimmed)) > 1;) {
		if (trimmed[length - 1] == '/')
			trimmed[length - 1] = '\0';
		else if (length > 3 && streq(trimmed + length - 3, "/**"))
			trimmed[length - 3] = '\0';
		else
			break;
	}
	return trimmed;
}

static bool has_alternatives(const char *text)
{
	return fnmatch("*{*,*}*", text, 0) == 0;
}

/* Each of these is a valid path, but would leave in view what was most likely meant. */
static void warn_of_likely_mistakes(struct plan *plan, const Text *item, const char *path)
{
	const char *text = item->text, *project = plan->project.path;
	const char *gap = strpbrk(text, ", ");

	if ((!gap && *text != '/') || (path && access(path, F_OK) == 0))
		return;
	if (gap)
		plan_warn(
			plan, item->origin,
			"\"%s\" is hidden as one name; list each path apart, or write ? for the %s",
			text, *gap == ',' ? "comma" : "space");
	else if (project && access(pool_printf("%s%s", project, text), F_OK) == 0)
		plan_warn(plan, item->origin,
			  "%s does not exist; to hide that path in the project, write it without "
			  "the first /",
			  text);
}

static bool has_pattern_beside(const struct plan *plan, const Text *exception)
{
	TEXTS_FOR_EACH (item, plan->profile->files->hide)
		if (*(*item)->text != '!' &&
		    streq((*item)->origin->file, exception->origin->file) &&
		    strpbrk(without_trailing_wildcard((*item)->text), PATTERN_CHARACTERS))
			return true;
	return false;
}

static int add_exception(struct plan *plan, const Text *item, const char *relative_to,
			 struct patterns *patterns, struct error *err)
{
	const char *text = without_trailing_wildcard(item->text + 1), *directory = NULL;

	if (starts_with(text, "**/") && !strchr(text + 3, '/'))
		text += 3;

	const char *slash = memrchr(text, '/', strcspn(text, PATTERN_CHARACTERS));

	if (!has_pattern_beside(plan, item))
		plan_warn(plan, item->origin,
			  "\"%s\" has no effect: an exception holds only for the patterns of its "
			  "own file, and not for a plain path",
			  item->text);
	if (strchr(text, '/')) {
		if (plan_expand(plan,
				slash ? pool_printf("%.*s", (int)(slash + 1 - text), text) : ".",
				item->origin, relative_to, &directory, err) < 0)
			return -1;
		if (!directory)
			return 0;
		directory = path_resolve(directory).path;
	}
	POOL_ADD(&patterns->exceptions,
		 (struct exception){ directory, slash ? slash + 1 : text, item->origin });
	return 0;
}

static int hide_item(struct plan *plan, const Text *item, const char *relative_to,
		     struct patterns *patterns, struct error *err)
{
	const char *text = without_trailing_wildcard(item->text);
	const char *pattern = strpbrk(text, PATTERN_CHARACTERS);
	const char *path;

	/* Taken as a name, it would hide nothing, and say nothing. */
	if (has_alternatives(text))
		return error_at(err, item->origin,
				"\"%s\": {a,b} does not expand; list each path, and write ? for a "
				"brace in a name",
				item->text);
	if (*text == '!')
		return add_exception(plan, item, relative_to, patterns, err);
	if (pattern) {
		const char *slash = memrchr(text, '/', pattern - text);

		/* As in .gitignore, a pattern with no slash matches at any depth. */
		pattern = slash ? slash + 1 : strchr(text, '/') ? text : pool_printf("**/%s", text);
		text = slash ? pool_printf("%.*s", (int)(slash + 1 - text), text) : ".";
	}
	if (plan_expand(plan, text, item->origin, relative_to, &path, err) < 0)
		return -1;
	/* To skip a grant is safe, and only explain tells of it. To skip this is not. */
	if (!path && relative_to && !origin_is_stock(item->origin))
		plan->notes.items[plan->notes.count - 1].is_warning = true;
	if (path)
		warn_of_likely_mistakes(plan, item, pattern ? NULL : path);
	if (path && !pattern)
		plan_hide_path(plan, patterns->pin, path, item->origin);
	if (path && pattern) {
		struct resolved directory = path_resolve(path);
		const char *in_pin = resolve_in_pin(plan, patterns->pin, path);

		plan_guard_links(plan, &directory, item->origin);
		patterns_add(patterns, directory.path, pattern, item->origin);
		if (in_pin && !streq(in_pin, directory.path))
			patterns_add(patterns, in_pin, pattern, item->origin);
	}
	return 0;
}

static bool is_missing(const char *path)
{
	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
	       (errno == ENOENT || errno == ENOTDIR);
}

/* Where the plain path from `origin` was looked for; nothing if it was found. */
static struct strings missing_paths(const struct plan *plan, const char *pin, const Origin *origin)
{
	struct strings paths = { 0 };

	LIST_FOR_EACH (hidden, &plan->hidden) {
		if (hidden->origin != origin || strings_contain(&paths, hidden->text))
			continue;

		const char *inside = pin ? path_below(hidden->text, plan->project.path) : NULL;

		if (!is_missing(hidden->text) ||
		    (inside && !is_missing(pool_keep(path_join(pin, inside)))))
			return (struct strings){ 0 };
		POOL_ADD(&paths, hidden->text);
	}
	return paths;
}

/* Where the pattern from `origin` was looked for; nothing if it has a match. */
static struct strings searched_in_vain(const struct patterns *all,
				       const struct planned_texts *matches, const Origin *origin)
{
	struct patterns own = { .exceptions = all->exceptions, all->project, all->pin };
	struct strings directories = { 0 };

	LIST_FOR_EACH (match, matches)
		if (match->origin == origin)
			return directories;
	LIST_FOR_EACH (pattern, all)
		if (pattern->origin == origin &&
		    !strings_contain(&directories, pattern->directory)) {
			POOL_ADD(&own, *pattern);
			POOL_ADD(&directories, pattern->directory);
		}
	/* In the shared walk, another pattern may have taken this one's matches. */
	return matches->count && patterns_expand(&own).count ? (struct strings){ 0 } : directories;
}

/* Only for an option: a profile serves many projects, and most lack some of what it hides. */
static void warn_if_unmatched(struct plan *plan, const Text *item, const struct patterns *patterns,
			      const struct planned_texts *matches)
{
	LIST_FOR_EACH (note, &plan->notes)
		if (note->is_warning && note->origin == item->origin)
			return;

	bool is_pattern = strpbrk(without_trailing_wildcard(item->text), PATTERN_CHARACTERS);
	struct strings places = is_pattern ? searched_in_vain(patterns, matches, item->origin)
					   : missing_paths(plan, patterns->pin, item->origin);

	if (places.count && is_pattern)
		plan_warn(
			plan, item->origin,
			"\"%s\" matches nothing in %s; to hide files elsewhere, start the pattern "
			"with their directory",
			item->text, strings_join(&places, " or "));
	else if (places.count)
		plan_warn(plan, item->origin, "\"%s\" matches nothing: there is no %s", item->text,
			  strings_join(&places, " or "));
}

static int compare_hidden(const void *a, const void *b)
{
	return path_compare(((const struct planned_text *)a)->text,
			    ((const struct planned_text *)b)->text);
}

static void keep_outermost(struct plan *plan)
{
	struct planned_text *items = plan->hidden.items;
	size_t kept = 0;

	LIST_SORT(&plan->hidden, compare_hidden);
	LIST_FOR_EACH (hidden, &plan->hidden)
		if (!kept || !path_is_within(hidden->text, items[kept - 1].text))
			items[kept++] = *hidden;
	plan->hidden.count = kept;
}

int plan_check_untracked(struct plan *plan, struct error *err)
{
	const char *tracked = NULL;

	if (plan->hidden_in_project.count && git_first_hidden(plan, &tracked, err) < 0)
		return -1;
	if (!tracked)
		return 0;

	const struct planned_text *hidden =
		plan_hidden_at(plan, pool_keep(path_join(plan->project.path, tracked)));

	error_fill(
		err, 0,
		"cannot hide %s: git tracks it, and would record its deletion; hide less, as with "
		"\"!%s\" beside a pattern, or stop tracking it with git rm --cached",
		tracked, tracked);
	return hidden ? error_context(err, "%s", origin_text(hidden->origin)) : -1;
}

int plan_hide(struct plan *plan, struct error *err)
{
	const char *own[] = { plan->places.state.path, plan->places.config.path,
			      path_resolve(SYSTEM_CONFIG).path };
	const char *project = plan->project.path, *cwd = plan->places.cwd;
	struct patterns patterns = { .project = project, .pin = pinned_project(plan) };

	ARRAY_FOR_EACH (path, own)
		POOL_ADD(&plan->hidden, (struct planned_text){ *path, NULL });
	TEXTS_FOR_EACH (item, plan->profile->files->hide) {
		/* An option's relative path may be meant from here, or from the project. */
		bool from_cwd =
			origin_is_flag((*item)->origin) && cwd && !streq(cwd, project ?: "");

		if (hide_item(plan, *item, project, &patterns, err) < 0 ||
		    (from_cwd && hide_item(plan, *item, cwd, &patterns, err) < 0))
			return -1;
	}

	struct planned_texts matches = patterns_expand(&patterns);

	LIST_FOR_EACH (match, &matches)
		plan_hide_path(plan, patterns.pin, match->text, match->origin);
	TEXTS_FOR_EACH (item, plan->profile->files->hide)
		if (origin_is_flag((*item)->origin))
			warn_if_unmatched(plan, *item, &patterns, &matches);
	keep_outermost(plan);

	LIST_FOR_EACH (hidden, &plan->hidden) {
		const char *inside = project ? path_below(hidden->text, project) : NULL;

		if (hidden->origin &&
		    (path_is_within(hidden->text, "/proc") || streq(hidden->text, "/") ||
		     (path_is_within(hidden->text, "/dev") &&
		      !path_is_within(hidden->text, "/dev/shm"))))
			return error_at(err, hidden->origin,
					"%s cannot be hidden, since a jail has its own; remove it",
					hidden->text);
		if (inside && *inside && plan->workspace != WORKSPACE__MODE__none)
			POOL_ADD(&plan->hidden_in_project, inside);
	}
	return 0;
}
