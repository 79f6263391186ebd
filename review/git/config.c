/* .git/config, judged by key. Branch tracking is routine, and a routine warning gets waved through.
 */
#include "review/git/parts.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/git.h"
#include "base/path.h"
#include "review/git/confine.h"
#include "review/text.h"

#define CONFIG_LIMIT (1 << 20)

static const char *const harmless_keys[] = { "branch.*.merge", "branch.*.rebase",
					     "branch.*.description", "branch.*.vscode-merge-base",
					     "lfs.repositoryformatversion" };
/* These take a URL too, and a URL can name a program. */
static const char *const remote_keys[] = { "branch.*.remote", "branch.*.pushremote" };

static const char *key_of(const char *setting)
{
	return pool_printf("%.*s", (int)strcspn(setting, "\n"), setting);
}

static bool is_harmless(const char *setting)
{
	const char *key = key_of(setting), *value = strchr(setting, '\n');

	ARRAY_FOR_EACH (pattern, harmless_keys)
		if (fnmatch(*pattern, key, 0) == 0)
			return value != NULL;
	ARRAY_FOR_EACH (pattern, remote_keys)
		if (fnmatch(*pattern, key, 0) == 0)
			return value && (streq(value + 1, ".") || name_is_plain(value + 1));
	return false;
}

/* Each is "KEY\nVALUE". The text is parsed and not obeyed: no include is followed. */
static bool list_settings(const struct repository *repository, const struct side *side,
			  struct strings *harmless, struct strings *others)
{
	struct capture capture =
		confined_git(repository->scratch, repository->scratch,
			     &WORDS("config", "--file", "-", "--no-includes", "--list", "--null"),
			     &(struct strings){ 0 });
	AUTO(bytes_free) struct bytes text = { 0 };
	AUTO(bytes_free) struct bytes output = { 0 };
	const char *setting;

	capture.input = &text;
	if (side->version.kind != KIND_FILE || side->version.size > CONFIG_LIMIT ||
	    text_load(side, &text) < 0 || process_run(&capture, &output, &(struct error){ 0 }) != 0)
		return false;
	for (size_t at = 0; (setting = git_next_field(&output, &at));)
		POOL_ADD(is_harmless(setting) ? harmless : others, pool_printf("%s", setting));
	return true;
}

bool config_is_harmless(struct repository *repository, const struct change *change)
{
	struct side old = change_old_side(repository->layer, change),
		    new = change_draft_side(repository->layer, change);
	struct strings old_harmless = { 0 }, old_others = { 0 }, new_harmless = { 0 },
		       new_others = { 0 };
	AUTO_FD int scratch_fd = make_folders(AT_FDCWD, repository->scratch, &(struct error){ 0 });

	if (!list_settings(repository, &old, &old_harmless, &old_others) ||
	    !list_settings(repository, &new, &new_harmless, &new_others) ||
	    !strings_equal(&old_others, &new_others))
		return false;
	LIST_FOR_EACH (setting, &old_harmless)
		if (!strings_contain(&new_harmless, *setting) &&
		    base_is_known(repository, "config"))
			POOL_ADD(&repository->settings, key_of(*setting));
	LIST_FOR_EACH (setting, &new_harmless)
		if (!strings_contain(&old_harmless, *setting))
			POOL_ADD(&repository->settings, *setting);
	return true;
}

int settings_update(const struct repository *repository, struct error *err)
{
	const char *file = pool_printf("%s/config", view_path(repository, VIEW_HOST));

	LIST_FOR_EACH (setting, &repository->settings) {
		const char *key = key_of(*setting), *value = strchr(*setting, '\n');
		struct git_call set = { VIEW_HOST, WORDS("config", "--file", file, "--replace-all",
							 "--", key, value ? value + 1 : "") };
		struct git_call unset = { VIEW_HOST, WORDS("config", "--file", file, "--unset-all",
							   "--", key) };

		/* git counts the unsetting of what is not set as a failure, so set it first. */
		if (view_git(repository, &set, NULL, err) < 0 ||
		    (!value && view_git(repository, &unset, NULL, err) < 0))
			return -1;
	}
	return 0;
}
