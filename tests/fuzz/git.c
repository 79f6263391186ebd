/*
 * git reads a draft's index, refs and configuration, and remand reads what it prints. After the
 * draft's reflog, each field is one run of git: a byte for its status, and then its output.
 */
#include <fcntl.h>

#include "base/path.h"
#include "host/git.h"
#include "host/git_directory.h"
#include "review/git/internal.h"
#include "review/git/roles.h"
#include "review/sensitive/configured_paths.h"
#include "review/sensitive/sensitive.h"
#include "tests/fuzz/fuzz.h"

#define DRAFT "draft"

static const char *const files[] = { "config",    "index",           "packed-refs",
				     "logs/HEAD", "logs/refs/stash", "logs/refs/heads/main" };
static struct input *answers;
static struct draft draft;
static struct scan scan;
static struct strings notices;

static int answer(struct bytes *output)
{
	int status = next_byte(answers) & 1;
	struct bytes text = next_field(answers);

	*output = (struct bytes){ memcpy(xzalloc(text.size + 1), text.data, text.size), text.size };
	return status;
}

static void make_draft(void)
{
	ARRAY_FOR_EACH (file, files) {
		put_text(pool_printf("app/.git/%s", *file), "host\n");
		put_text(pool_printf("%s/.git/%s", layer_upper_path(DRAFT, PROJECT_LAYER), *file),
			 "draft\n");
	}
	put_text("app/.git/worktrees/other/HEAD", "");
	EXPECT(draft_open(&draft, DRAFT, "app", NULL, ANY_ERROR) == 0 &&
	       draft_lock(&draft, ANY_ERROR) == 0 && draft_begin_session(&draft, ANY_ERROR) == 0 &&
	       layer_scan(draft.project_layer, NULL, &scan, ANY_ERROR) == 0);
}

/* The first byte says which of the files have no base. */
static struct repository repository_for(struct input *input)
{
	static struct repositories all = { .project = "/app", .shown_as = "" };
	uint8_t added = next_byte(input);
	struct bytes log = next_field(input);

	if (!draft.path)
		make_draft();
	ARRAY_FOR_EACH (file, files) {
		AUTO_FREE char *path = path_join(".git", *file);
		AUTO_FREE char *copy = path_join(layer_upper_path(DRAFT, PROJECT_LAYER), path);
		struct change *change = must_have((void *)scan_find(&scan, path));

		if (starts_with(*file, "logs/"))
			put_file(copy, log);
		change->draft = side_at(draft.project_layer->upper_fd, path).version;
		change->kind = added >> (file - files) & 1 ? CHANGE_ADDED : CHANGE_MODIFIED;
	}
	all.project_layer = draft.project_layer;
	all.project_scan = all.scan = &scan;
	all.layer = draft.git_layer;
	all.why_sensitive = sensitive_if_checked_out;
	all.notices = &notices;
	notices.count = 0;
	answers = input;
	program_answer = answer;
	return (struct repository){ &all, draft.project_layer, ".git",          ".git",
				    "",   .scratch = scratch,  .branch = "HEAD" };
}

/* Each of these becomes an argument or a line for the host's git. */
static bool is_ref(const char *name)
{
	return starts_with(name, "refs/") && !strpbrk(name, " \t\n") && !strstr(name, "..");
}

FUZZ_TARGET(git_refs)
{
	struct repository repository = repository_for(input);

	if (refs_compare(&repository, ANY_ERROR) < 0 || stashes_compare(&repository, ANY_ERROR) < 0)
		return;
	LIST_FOR_EACH (move, &repository.refs) {
		EXPECT(streq(move->name, "HEAD") || is_ref(move->name));
		EXPECT(!move->new || is_object_id(move->new) ||
		       (starts_with(move->new, "ref: ") && is_ref(move->new + strlen("ref: "))));
	}
	LIST_FOR_EACH (stash, &repository.new_stashes)
		EXPECT(is_object_id(stash->id));
	if (refs_judge(&repository, ANY_ERROR) == 0)
		history_find_sensitive(&repository, ANY_ERROR);
}

FUZZ_TARGET(git_index)
{
	struct repository repository = repository_for(input);

	if (index_compare(&repository, ANY_ERROR) < 0)
		return;
	LIST_FOR_EACH (change, &repository.index)
		LIST_FOR_EACH (entry, &change->entries)
			EXPECT(strings_split(*entry, " ").count == 3 &&
			       !(*entry)[strspn(*entry, "0123456789abcdef ")]);
	history_find_sensitive(&repository, ANY_ERROR);
}

FUZZ_TARGET(git_config)
{
	struct repository repository = repository_for(input);

	if (!config_is_harmless(&repository, change_to(&repository, "config")))
		return;
	LIST_FOR_EACH (setting, &repository.settings) {
		const char *value = strchrnul(*setting, '\n');
		const char *key = pool_printf("%.*s", (int)(value - *setting), *setting);

		EXPECT(starts_with(key, "branch.") || streq(key, "lfs.repositoryformatversion"));
		for (const char **later = setting + 1;
		     later < repository.settings.items + repository.settings.count; later++)
			EXPECT(!streq(*later, key) &&
			       !starts_with(*later, pool_printf("%s\n", key)));
	}
}

/* libgit2 reads files.sensitive, and git the ignore files. The rules by name are remand's. */
FUZZ_TARGET(sensitive_path)
{
	const char *path = next_text(input), *target = input->size ? next_text(input) : NULL;

	if (!draft.path)
		make_draft();

	const char *reason = sensitive_if_checked_out("/app", draft.project_layer, path, target);

	EXPECT(reason ||
	       (!path_has_component(path, ".git") && !path_has_component(path, ".envrc")));
	EXPECT(reason || !target || !path_is_within(target, "/home") ||
	       path_has_component(target, "..") || strstr(target, "/bin/"));
}

/* What a project's .git file and the directory that it names say of each other. */
FUZZ_TARGET(git_directory)
{
	const char *project = pool_printf("%s/project", scratch), *directory;
	struct places places;

	put_file("project/.git", next_field(input));
	put_file("main/.git/worktrees/project/gitdir", next_field(input));
	put_file("main/.git/config", next_field(input));
	put_text("main/.git/HEAD", "");
	EXPECT(places_find(&places, ANY_ERROR) == 0);
	if (git_directory_find(&places, project, &directory, ANY_ERROR) == 0 && directory)
		EXPECT(streq(directory, pool_printf("%s/main/.git", scratch)));
}

/* What git says of the hooks and the includes of the host's own repository. */
FUZZ_TARGET(git_obeyed)
{
	answers = input;
	program_answer = answer;
	git_program.path = "git";

	struct strings paths = configured_paths(pool_printf("%s/app", scratch),
						&(struct strings){ 0 }, &(struct strings){ 0 });

	LIST_FOR_EACH (path, &paths)
		EXPECT(**path != '/' && !path_has_component(*path, ".."));
}
