#include "review/sensitive/tracked.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git.h"
#include "host/git_directory.h"
#include "host/record.h"
#include "profiles/answer_cache.h"
#include "review/git/host_git.h"
#include "review/judge/ignored.h"
#include "review/sensitive/names.h"

#define SUBMODULE_MODE "160000"

static const char *directory_of(const struct project *project)
{
	return pool_printf("%s/answers", project->state);
}

const char *tracked_make_directory(const struct project *project)
{
	const char *path = directory_of(project);

	return mkdir(path, 0700) == 0 || errno == EEXIST ? path : NULL;
}

static const char *git_directory_of(const char *project)
{
	const char *named = git_directory_named_by(project);

	return *named ? named : pool_printf("%s/.git", project);
}

/*
 * Whether each later change will show in their stamps, which a second one within the clock's tick
 * would not.
 */
static bool will_show_changes(const struct strings *files)
{
	int64_t now = ctime_now();
	struct stat status;

	LIST_FOR_EACH (file, files)
		if (stat(*file, &status) < 0 || ctime_is_since(nanoseconds(status.st_ctim), now))
			return false;
	return true;
}

static void add_if_sensitive(struct strings *sensitive, const char *path)
{
	if (name_rule_for(path, false, NULL))
		POOL_ADD(sensitive, pool_printf("%s", path));
}

/* Returns whether the index alone gives the answer. A submodule has an index of its own. */
static bool find_in_index(const char *project, struct strings *sensitive)
{
	AUTO(bytes_free) struct bytes listing = { 0 };
	const char *entry;

	if (!host_git_ask(project, &WORDS("ls-files", "-z", "--stage"), NULL, &listing))
		return false;
	for (size_t at = 0; (entry = git_next_field(&listing, &at));) {
		const char *tab = strchr(entry, '\t');

		if (!tab || starts_with(entry, SUBMODULE_MODE))
			return false;
		add_if_sensitive(sensitive, tab + 1);
	}
	return listing.size > 0;
}

static struct strings find_with_submodules(const char *project)
{
	struct strings tracked = tracked_on_host(project), sensitive = { 0 };

	LIST_FOR_EACH (path, &tracked)
		add_if_sensitive(&sensitive, *path);
	return sensitive;
}

static struct strings ask_and_keep(const char *project, const char *git,
				   const struct answer_cache *cache)
{
	/* The configuration can say where the worktree is. A linked worktree has none here. */
	const char *config = pool_printf("%s/config", git);
	struct strings files = { 0 }, sensitive = { 0 };

	POOL_ADD(&files, pool_printf("%s/index", git));
	if (access(config, F_OK) == 0)
		POOL_ADD(&files, config);

	/* Before the question, so that a change during it outdates the answer. */
	GitAnswer *record = answer_cache_record(cache, &files, &sensitive);

	/* .gitmodules only spares a run of git. One that is in HEAD alone counts for git too. */
	if (!will_show_changes(&files) ||
	    access(pool_printf("%s/.gitmodules", project), F_OK) == 0 ||
	    !find_in_index(project, &sensitive))
		return find_with_submodules(project);
	record->answer = (char **)sensitive.items;
	record->n_answer = sensitive.count;
	/* With a checksum, since a part of it would pass for a shorter answer. */
	record_write(cache->directory, cache->name, &record->base, MUST_SURVIVE_POWER_CUT,
		     &(struct error){ 0 });
	return sensitive;
}

struct strings tracked_sensitive_files(const struct project *project)
{
	/* Each review asks twice. */
	static struct strings sensitive;
	static bool has_looked;

	if (has_looked)
		return sensitive;
	has_looked = true;

	const char *git = git_directory_of(project->path);
	const struct answer_cache cache = { directory_of(project), "sensitive",
					    pool_printf(REMAND_VERSION " %" PRIx64 "\n%s\n%s",
							name_rules_hash(), project->path, git) };

	if (!answer_cache_read(&cache, &sensitive))
		sensitive = ask_and_keep(project->path, git, &cache);
	return sensitive;
}
