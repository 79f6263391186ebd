#include "review/sensitive/names.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

#define INCLUDES_FILES true
#define ALONE false

static const char by_shell[] = "a shell runs it on entering the directory";
static const char by_editor[] = "an editor or a debugger runs what it names";
static const char by_agent[] = "an agent obeys it";

/* The first that fits counts. */
static const struct name_rule rules[] = {
	{ "git runs it as a hook", EVERYWHERE, INCLUDES_FILES, ".git/hooks" },
	{ "git obeys it, and it can name programs to run", EVERYWHERE, ALONE, ".git" },
	{ "it can make git run filters, or fetch from elsewhere", UNLESS_IGNORED, ALONE,
	  ".gitattributes .gitmodules .lfsconfig" },
	{ "git hooks run it", UNLESS_IGNORED, INCLUDES_FILES,
	  ".githooks .git-hooks .husky .huskyrc* husky.config.* .cargo-husky .lefthook* "
	  "lefthook.y*ml lefthook.toml lefthook.json* lefthook-local.* .pre-commit-config.y*ml "
	  "prek.toml hk.pkl hk.local.pkl .overcommit.yml .local-overcommit.yml .simple-git-hooks.* "
	  "simple-git-hooks.* .lintstagedrc* lint-staged.config.* .commitlintrc* "
	  "commitlint.config.* captainhook.json grumphp.y*ml*" },
	{ "a version control system obeys it, and it can name programs to run", EVERYWHERE, ALONE,
	  ".hg/hgrc* .hg/sharedpath .sl/config .sl/sharedpath .jj/repo/config* "
	  ".jj/workspace-config* .jj/repo/store/git_target .bzr/branch/branch.conf _darcs/prefs "
	  ".pijul/config* .fslckout _FOSSIL_" },
	{ "it can make a version control system fetch from elsewhere", UNLESS_IGNORED, ALONE,
	  ".hgsub .hgsubstate .fossil-settings" },
	{ "it decides which changes are seen", UNLESS_IGNORED, ALONE,
	  ".gitignore .ignore .rgignore .fdignore .hgignore" },
	{ by_shell, EVERYWHERE, ALONE, ".direnv" },
	{ by_shell, EVERYWHERE, INCLUDES_FILES,
	  ".envrc .envrc.* .mise .mise*.toml mise.*toml miserc.toml mise/config*.toml mise/conf.d "
	  "mise/miserc.toml .config/mise .rtx*.toml .rvmrc .autoenv*.zsh .env.leave .shadowenv.d" },
	{ "it chooses which programs your shell runs", UNLESS_IGNORED, ALONE,
	  ".tool-versions mise*.lock .nvmrc .node-version .python-version .ruby-version "
	  ".java-version .go-version .sdkmanrc .prototools rust-toolchain rust-toolchain.toml "
	  "aqua.y*ml .aqua.y*ml .bazelversion .bazeliskrc devbox.json devenv.nix devenv.local.nix "
	  "devenv.yaml .flox/env .python-versions .swift-version .terraform-version" },
	{ by_editor, UNLESS_IGNORED, INCLUDES_FILES,
	  ".vscode/tasks.json .vscode/mcp.json .devcontainer/devcontainer.json .devcontainer.json "
	  ".exrc .nvimrc .nvim.lua .vimrc .gvimrc .lvimrc .lazy.lua .gdbinit .lldbinit" },
	{ by_editor, UNLESS_IGNORED, ALONE,
	  ".vscode *.code-workspace .theia .idea .run .fleet .zed *.sublime-project .neoconf.json "
	  ".vim/coc-settings.json .dir-locals*.el .helix .kateproject* .devcontainer* .gitpod.y*ml "
	  ".ona .idx devfile.y*ml .devfile.y*ml .Rprofile .ghci eslint.config.* .eslintrc.*js "
	  "prettier.config.* .prettierrc.*js rust-analyzer.toml" },
	{ by_agent, UNLESS_IN_PACKAGE, INCLUDES_FILES,
	  ".claude .codex .gemini .cursor .agents .agent .opencode opencode.json* .aider.conf.y*ml "
	  ".mcp.json CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.override.md AGENTS.local.md "
	  "AGENT.md "
	  "GEMINI.md QWEN.md CRUSH.md WARP.md .github/copilot* .github/instructions "
	  ".github/prompts "
	  ".github/agents .github/chatmodes .github/skills .github/hooks .github/extensions "
	  ".github/mcp.json .github/lsp.json .windsurf .devin .cline .clinerules .roo .kilo "
	  ".kilocode .continue .kiro .amazonq .junie .aiassistant .augment .amp .qwen .crush.json "
	  "crush.json .crush/skills .goose .factory .openhands .trae .pi .vibe" },
	{ by_agent, UNLESS_IN_PACKAGE, ALONE,
	  ".cursorrules .windsurfrules .roorules* .roomodes .goosehints .augment-guidelines .rules "
	  ".claude-plugin .aider.model.*" },
	{ "a package manager obeys it", UNLESS_IGNORED, INCLUDES_FILES,
	  ".npmrc .yarnrc* pnpm-workspace.y*ml bunfig.toml .cargo/config*" },
	{ "a package manager obeys it", UNLESS_IGNORED, ALONE,
	  ".yarn/plugins .yarn/releases .yarn/sdks .pnpmfile.* .corepack.env pip.conf .pypirc "
	  "uv.toml poetry.toml pdm.toml .pdm.toml .pdm-python .pdm-plugins .condarc "
	  ".pixi/config.toml .bundle/config .bundle/plugin .mvn gradle/wrapper nuget.config" },
	{ "CI runs it, with its secrets", UNLESS_IGNORED, ALONE,
	  ".github/workflows .github/actions .github/dependabot.y*ml *.gitlab-ci.y*ml .gitlab/ci "
	  ".circleci .buildkite .travis.yml .woodpecker* .drone.* .forgejo/workflows "
	  ".gitea/workflows azure-pipelines*.y*ml .azure-pipelines* bitbucket-pipelines.yml "
	  "Jenkinsfile* .cirrus.* appveyor.yml .appveyor.yml .semaphore .teamcity .tekton .builds "
	  ".build.yml cloudbuild.y*ml buildspec.y*ml codemagic.yaml bitrise.yml "
	  ".readthedocs.y*ml" },
	{ "it sets what later jails may do", EVERYWHERE, ALONE, ".remand.yaml" },
};

static const char *const package_directories[] = { "node_modules", "site-packages", "vendor",
						   "gems",         "deps",          "_deps" };

struct rule_pattern {
	const char *pattern;
	/* Its first stretch without a wildcard, in lower case, which is quick to look for. */
	const char *fixed;
	const struct name_rule *rule;
};

/* By first character, since few names start like a pattern, and a draft may hold 100,000. */
static POOL_LIST_OF(struct rule_pattern) by_initial[UCHAR_MAX + 1];

static char *in_lower_case(const char *text)
{
	char *lower = xstrdup(text);

	for (char *at = lower; *at; at++)
		*at = tolower((unsigned char)*at);
	return lower;
}

static void index_rules(void)
{
	if (by_initial['.'].count)
		return;
	ARRAY_FOR_EACH (rule, rules) {
		struct strings patterns = strings_split(rule->patterns, " ");

		LIST_FOR_EACH (pattern, &patterns) {
			const char *lower = pool_keep(in_lower_case(*pattern));

			POOL_ADD(&by_initial[(unsigned char)*lower],
				 (struct rule_pattern){ *pattern, *strings_split(lower, "*").items,
							rule });
		}
	}
}

uint64_t name_rules_hash(void)
{
	uint64_t hash = 0;

	ARRAY_FOR_EACH (rule, rules)
		hash += stable_hash(rule->patterns, strlen(rule->patterns));
	return hash;
}

struct strings name_rules_literal(void)
{
	struct strings literal = { 0 };

	index_rules();
	ARRAY_FOR_EACH (entries, by_initial)
		LIST_FOR_EACH (entry, entries)
			if (!strchr(entry->pattern, '*'))
				POOL_ADD(&literal, entry->pattern);
	return literal;
}

const char *next_component(const char *tail)
{
	const char *slash = strchr(tail, '/');

	return slash ? slash + 1 : NULL;
}

bool is_in_package(const char *path, const char *tail)
{
	for (const char *at = path, *package; (package = next_component(at)) && package < tail;
	     at = package)
		ARRAY_FOR_EACH (directory, package_directories)
			if (path_is_within(at, *directory))
				return true;
	return false;
}

static bool reaches(const struct name_rule *rule, const char *path, const char *tail,
		    const char *ignored)
{
	if (rule->reach == EVERYWHERE || !ignored || tail < ignored)
		return true;
	return rule->reach == UNLESS_IN_PACKAGE && !is_in_package(path, tail);
}

/* `tail` is in lower case. */
static bool matches(const struct rule_pattern *entry, const char *tail, bool may_hold)
{
	const char *pattern = entry->pattern;
	size_t length = may_hold ? strlen(tail) : 0;

	/* A link in the place of .github would supply .github/workflows from anywhere. */
	if (may_hold && strncasecmp(pattern, tail, length) == 0 && pattern[length] == '/')
		return true;
	if (*pattern == '*' ? !strstr(tail, entry->fixed) : !starts_with(tail, entry->fixed))
		return false;
	return fnmatch(pattern, tail, FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
}

const struct name_rule *name_rule_for(const char *path, bool may_hold, const char *ignored)
{
	AUTO_FREE char *lower = in_lower_case(path);

	index_rules();
	for (const char *tail = lower; tail; tail = next_component(tail)) {
		const int initials[] = { (unsigned char)*tail, '*' };

		ARRAY_FOR_EACH (initial, initials)
			LIST_FOR_EACH (entry, &by_initial[*initial])
				if (matches(entry, tail, may_hold) &&
				    reaches(entry->rule, path, path + (tail - lower), ignored))
					return entry->rule;
	}
	return NULL;
}

static const char *const system_directories[] = { "/usr", "/bin",   "/sbin",
						  "/lib", "/lib64", "/nix/store" };

bool link_target_is_program(const char *target)
{
	struct stat status;

	ARRAY_FOR_EACH (directory, system_directories)
		if (path_is_within(target, *directory))
			return true;
	return fnmatch("*/bin/*", target, 0) == 0 && stat(target, &status) == 0 &&
	       S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR);
}

bool may_have_link(int dir_fd, const char *path)
{
	AUTO_FD int fd = open_without_links(dir_fd, path, O_PATH);

	return fd < 0 && errno != ENOENT;
}
