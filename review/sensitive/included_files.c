#include "review/sensitive/included_files.h"

#include <fcntl.h>
#include <search.h>

#include "base/path.h"
#include "review/confine/confine.h"
#include "review/sensitive/names.h"
#include "review/sensitive/references.h"
#include "review/sensitive/top_names.h"
#include "review/sensitive/tracked.h"

#define TEXT_BYTES (1 << 20)
/* A jail can write any number of sensitive files. They stay held, whatever they name. */
#define DRAFT_BYTES (256 << 10)
/* Deep enough for .claude/skills/NAME/SKILL.md. */
#define DIRECTORY_DEPTH 3

struct included_file {
	const char *path;
	const char *by; /* the sensitive file that leads here, which may be itself */
	bool is_read;
	enum syntax syntax;
	bool is_directory;
};

static struct include_search {
	const char *project;
	int host_fd;
	POOL_LIST_OF(struct included_file *) files; /* read in this order, which adds more */
	void *by_path;                              /* the same, for tsearch */
	const char *unread;
} search;

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct included_file *)a)->path,
		      ((const struct included_file *)b)->path);
}

static struct included_file *known(const char *path)
{
	struct included_file **node =
		tfind(&(struct included_file){ path }, &search.by_path, compare_files);

	return node ? *node : NULL;
}

/* `file.path` is NULL if it is outside the project. */
static void add(struct included_file file)
{
	if (!file.path || !*file.path)
		return;

	struct included_file *kept = known(file.path);

	if (kept) {
		kept->is_directory |= file.is_directory;
		return;
	}
	kept = memcpy(pool_alloc(sizeof(file)), &file, sizeof(file));
	kept->path = pool_printf("%s", file.path);
	kept->by = file.by ?: kept->path;
	must_have(tsearch(kept, &search.by_path, compare_files));
	POOL_ADD(&search.files, kept);
}

/* A word may start with a variable, and be relative to any directory above the file. */
static void add_reference(const struct included_file *from, const struct reference *reference)
{
	const char *word = reference->word;
	AUTO_FREE char *inside = path_join(".", from->path);
	enum syntax syntax = from->syntax == INSTRUCTIONS ? INSTRUCTIONS : syntax_of(word);
	/* A file of settings that is only named, such as package.json, is not searched in turn. */
	bool is_read = from->syntax == INSTRUCTIONS || syntax == SCRIPT;

	if (*word == '$')
		word += strcspn(word, "/");
	if (starts_with(word, "~/"))
		word = pool_printf("%s%s", getenv("HOME"), word + 1);
	word = path_below(word, search.project) ?: word;
	ANCESTORS_FOR_EACH (directory, inside) {
		AUTO_FREE char *joined = xprintf("%s/%s/%s", search.project, directory, word);
		AUTO_FREE char *normal = path_normalize(joined);

		if (*word)
			add((struct included_file){ path_below(normal, search.project), from->by,
						    is_read, syntax, reference->is_directory });
	}
}

/* Takes over `fd`. Returns how much it read. */
static size_t add_references(const struct included_file *file, int fd, size_t limit)
{
	AUTO_FD int owned = fd;
	AUTO(bytes_free) struct bytes text = { 0 };

	if (owned < 0 || read_all(owned, limit, &text) < 0)
		return 0;
	/* An editor's other tasks run when they are asked for, like a Makefile. */
	if (streq(path_name(file->path), "tasks.json") && !strstr(text.data, "runOn"))
		return text.size;

	struct references references = references_in(text.data, file->syntax);

	LIST_FOR_EACH (reference, &references)
		add_reference(file, reference);
	return text.size;
}

static struct resolved real_file(const struct included_file *file)
{
	return path_resolve(pool_keep(path_join(search.project, file->path)));
}

static void add_link_targets(const struct included_file *file)
{
	struct resolved real = real_file(file);
	struct included_file target = *file;

	target.path = real.links.count ? path_below(real.path, search.project) : NULL;
	target.is_directory |= S_ISDIR(real.type) && name_rule_for(file->path, false, NULL);
	add(target);
	LIST_FOR_EACH (link, &real.links)
		add((struct included_file){ path_below(link->path, search.project), file->by });
}

static bool is_searched(const struct included_file *file)
{
	return file->is_read && !is_in_package(file->path, path_name(file->path));
}

static void follow_on_host(const struct included_file *file)
{
	if (may_have_link(search.host_fd, file->path) &&
	    faccessat(search.host_fd, file->path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		add_link_targets(file);
	if (!is_searched(file))
		return;

	int fd = open_file(search.host_fd, file->path, O_RDONLY);

	if (fd < 0 && errno == EACCES && S_ISREG(real_file(file).type) &&
	    confinement_hides(search.host_fd, file->path))
		search.unread = file->path;
	add_references(file, fd, TEXT_BYTES);
}

/* A skill's scripts and mise's tasks run when they are asked for, and git's samples never. */
static bool runs_unasked(const char *path)
{
	return !path_has_component(path, "skills") && !path_has_component(path, "tasks") &&
	       !name_matches(path, &WORDS("*.sample"));
}

static void add_if_sensitive(const char *path)
{
	const struct name_rule *rule = name_rule_for(path, false, NULL);

	if (rule)
		add((struct included_file){ path, NULL, rule->includes_files && runs_unasked(path),
					    syntax_of(path) });
}

/* Many are not tracked: .envrc, settings.local.json, git's hooks. */
static void add_sensitive_in(const char *directory, int depth)
{
	AUTO_FD int fd =
		*directory ? open_beneath(search.host_fd, directory, O_RDONLY | O_DIRECTORY) : -1;
	AUTO(strings_free) struct heap_strings listed = { 0 };

	if (*directory && (fd < 0 || list_directory(fd, &listed) < 0))
		return;

	struct strings names =
		*directory ? VIEW_OF(listed) : top_names_of(search.project).sensitive;

	LIST_FOR_EACH (name, &names) {
		AUTO_FREE char *path =
			path_join(directory, streq(*name, ".git") ? ".git/hooks" : *name);

		if (!name_rule_for(path, true, NULL) ||
		    strings_contain(&WORDS("worktrees", "node_modules", ".direnv"), *name))
			continue;
		add_if_sensitive(path);
		if (depth)
			add_sensitive_in(path, depth - 1);
	}
}

/* In each directory on the way to a change, once. The items are in order. */
static void add_sensitive_above(const char *path, const char *previous)
{
	ANCESTORS_FOR_EACH (directory, path)
		if (!path_is_within(previous, directory) || streq(previous, directory))
			add_sensitive_in(directory, DIRECTORY_DEPTH);
}

static void keep_in_pool(void *file)
{
	(void)file;
}

static void begin_search(const struct project *project, int host_fd)
{
	struct strings tracked = tracked_sensitive_files(project);

	tdestroy(search.by_path, keep_in_pool);
	search = (struct include_search){ project->path, host_fd };
	add_sensitive_in("", DIRECTORY_DEPTH);
	LIST_FOR_EACH (path, &tracked)
		add_if_sensitive(*path);
}

void included_files_outside(const struct project *project, const struct strings *directories,
			    struct strings *files)
{
	AUTO_FD int host_fd = open_directory(AT_FDCWD, project->path);

	begin_search(project, host_fd);
	LIST_FOR_EACH (directory, directories)
		if (**directory)
			add_sensitive_in(*directory, DIRECTORY_DEPTH);
	for (size_t i = 0; i < search.files.count; i++) {
		const struct included_file *file = search.files.items[i];

		follow_on_host(file);
		if (!is_searched(file) || faccessat(host_fd, file->path, F_OK, 0) < 0)
			continue;

		struct resolved real = real_file(file);

		if (S_ISREG(real.type) && !path_is_within(real.path, project->path))
			POOL_ADD(files, real.path);
	}
}

void included_files_begin(const struct review *review)
{
	begin_search(&review->project, review->draft.project_layer->host_fd);
}

const char *included_files_find(const struct review *review)
{
	const struct layer *layer = review->draft.project_layer;
	const char *previous = "";
	size_t on_host = 0, bytes_left = DRAFT_BYTES;

	LIST_FOR_EACH (item, &review->items) {
		const char *path = item->ignored_in ? item->ignored_in->path : item->change->path;

		if (path_has_component(path, ".git"))
			continue;
		add_sensitive_above(path, previous);
		add_if_sensitive(path);
		previous = path;
	}
	while (on_host < search.files.count)
		follow_on_host(search.files.items[on_host++]);

	/*
	 * A link that only the draft names, such as .venv or .env, does not count. The host runs
	 * nothing through it until the person has approved the file that names it.
	 */
	const char *unread = search.unread;

	for (size_t i = 0; i < search.files.count; i++) {
		const struct included_file *file = search.files.items[i];

		if (i >= on_host)
			follow_on_host(file);
		if (is_searched(file))
			bytes_left -= add_references(
				file, open_regular(layer->upper_fd, file->path), bytes_left);
	}
	return unread;
}

const char *included_by(const char *path, bool is_link)
{
	const struct included_file *file = known(path);

	if (file)
		return file->by;
	ANCESTORS_FOR_EACH (directory, path)
		if ((file = known(directory)) && file->is_directory)
			return file->by;
	/* A link in the place of a directory would supply all that lies beneath from anywhere. */
	for (size_t i = 0; is_link && i < search.files.count; i++)
		if (path_is_within(search.files.items[i]->path, path))
			return search.files.items[i]->by;
	return NULL;
}
