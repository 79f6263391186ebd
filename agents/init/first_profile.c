#include "agents/init/first_profile.h"

#include <fcntl.h>

#include "agents/init/mirrors.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "confine/child.h"

#define OPENING                                                                                    \
	"# What this project's jails may do: man remand-profile. After an edit: remand trust\n"    \
	"description: a project %s\n\n"                                                            \
	"files:\n"                                                                                 \
	"  # hide: [.env]    # untracked files that no jail should see"
#define VARIABLES_HEADING                                                                          \
	"\n# Your mirrors. A jail gets your tools' settings without these addresses.\n"            \
	"env:\n  set:"
#define COMMANDS_HEADING                                                                           \
	"\n# Only these have a network, each when it is run alone. Builds have none.\ncommands:"
#define TEMPLATE                                                                                   \
	"\n# No command has a network. To let one fetch, fill this in:\n"                          \
	"# commands:\n"                                                                            \
	"#   - match: mytool fetch\n"                                                              \
	"#     network: {allow: [packages.example.com]}"
#define MONOREPO_NOTE                                                                              \
	"# In a subdirectory, start the command there: \"cd web && ...\" matches no entry."
/* As far down as packages/group/name. */
#define DEEPEST 3
#define MOST_DIRECTORIES 5000
#define BELOW_TOP "below the top"
#define NOT_ITS_OWN                                                                                \
	WORDS(".*", "node_modules", "vendor", "third_party", "testdata", "fixtures", "target",     \
	      "build", "dist", "venv")

struct first_profile {
	struct mirrors mirrors;
	struct strings names, commands;
};

/*
 * In each directory, of the rows with one name the first counts that has one of its `marks` there.
 * The last of them does not count beneath another, since the members of a workspace have no lock
 * file.
 */
static const struct project_kind {
	const char *name, *marks;
	void (*find_hosts)(struct mirrors *mirrors);
	const char *fetching;
} kinds[] = {
	{ "Go", "go.mod go.work", mirrors_for_go, "go mod download,go mod tidy,go get" },
	{ "Rust", "Cargo.toml", mirrors_for_rust, "cargo fetch,cargo add,cargo update" },
	{ "Node", "pnpm-lock.yaml pnpm-workspace.yaml", mirrors_for_pnpm,
	  "pnpm install,pnpm i,pnpm add,pnpm update" },
	{ "Node", "bun.lock bun.lockb", mirrors_for_bun, "bun install,bun i,bun add,bun update" },
	{ "Node", "yarn.lock", mirrors_for_yarn, "yarn install,yarn add" },
	{ "Node", "package.json", mirrors_for_npm, "npm ci,npm install,npm i,npm update" },
	{ "Python", "uv.lock", mirrors_for_uv, "uv sync,uv add,uv lock" },
	{ "Python", "poetry.lock", mirrors_for_poetry,
	  "poetry install,poetry sync,poetry add,poetry lock,poetry update" },
	{ "Python", "pyproject.toml requirements.txt setup.py setup.cfg", mirrors_for_pip,
	  "pip install,pip3 install,.venv/bin/pip install,python -m pip install,python3 -m pip "
	  "install" },
	{ "Java", "pom.xml", mirrors_for_maven,
	  "mvn dependency:go-offline,mvn dependency:resolve,./mvnw dependency:go-offline,./mvnw "
	  "dependency:resolve" },
	{ "Java", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
	  mirrors_for_gradle, "gradle dependencies,./gradlew dependencies" },
	{ "C", "meson.build CMakeLists.txt configure.ac configure *.c", NULL, "" },
};

struct search {
	bool has[ARRAY_LENGTH(kinds)], has_below_top;
	size_t directories;
};

static bool is_marked(const struct heap_strings *entries, const struct project_kind *kind)
{
	struct strings marks = strings_split(kind->marks, " ");

	LIST_FOR_EACH (entry, entries)
		if (name_matches(*entry, &marks))
			return true;
	return false;
}

/* `above` are the names of the kinds in the directories above. It follows no link. */
static void search_directory(struct search *search, int fd, int depth, const struct strings *above)
{
	AUTO(strings_free) struct heap_strings entries = { 0 };
	struct strings here = { 0 };

	if (fd < 0 || search->directories++ > MOST_DIRECTORIES || list_directory(fd, &entries) < 0)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		const char *name = kinds[i].name;
		bool is_last = i + 1 == ARRAY_LENGTH(kinds) || !streq(name, kinds[i + 1].name);

		if (strings_contain(&here, name) || (is_last && strings_contain(above, name)) ||
		    !is_marked(&entries, &kinds[i]))
			continue;
		POOL_ADD(&here, name);
		search->has_below_top |= depth && kinds[i].find_hosts;
		search->has[i] = true;
	}
	LIST_FOR_EACH (name, above)
		POOL_ADD(&here, *name);
	LIST_FOR_EACH (entry, &entries)
		if (depth < DEEPEST && !name_matches(*entry, &NOT_ITS_OWN)) {
			AUTO_FD int inner_fd = open_directory(fd, *entry);

			search_directory(search, inner_fd, depth + 1, &here);
		}
}

/* Answers with the `marks` of each kind that it has found, and perhaps with BELOW_TOP. */
static int search_project(const void *project, FILE *answer, struct error *err)
{
	AUTO_FD int fd = open_directory(AT_FDCWD, project);
	struct search search = { 0 };

	if (fd < 0)
		return error_set(err, errno, "open %s", (const char *)project);
	search_directory(&search, fd, 0, &(struct strings){ 0 });
	ARRAY_FOR_EACH (kind, kinds)
		if (search.has[kind - kinds])
			answer_add(answer, kind->marks);
	if (search.has_below_top)
		answer_add(answer, BELOW_TOP);
	return 0;
}

static void add_kind(struct first_profile *profile, const struct project_kind *kind)
{
	struct strings commands = strings_split(kind->fetching, ","), grants = { 0 };
	struct mirrors *mirrors = &profile->mirrors;

	if (!strings_contain(&profile->names, kind->name))
		POOL_ADD(&profile->names, kind->name);
	mirrors->hosts = mirrors->ports = (struct strings){ 0 };
	if (kind->find_hosts)
		kind->find_hosts(mirrors);
	if (mirrors->hosts.count)
		POOL_ADD(&grants, pool_printf("allow: [%s]", strings_join(&mirrors->hosts, ", ")));
	if (mirrors->ports.count)
		POOL_ADD(&grants,
			 pool_printf("host_ports: [%s]", strings_join(&mirrors->ports, ", ")));
	if (!grants.count)
		return;
	LIST_FOR_EACH (command, &commands)
		POOL_ADD(&profile->commands, pool_printf("  - match: %s\n    network: {%s}",
							 *command, strings_join(&grants, ", ")));
}

static void add_section(struct strings *file, const char *heading, const struct strings *lines)
{
	if (lines->count)
		POOL_ADD(file, pool_printf("%s\n%s", heading, strings_join(lines, "\n")));
}

const char *first_profile_text(const struct places *places, const struct project *project,
			       struct error *err)
{
	struct bytes answer;

	if (confine_reading_child(WORDS(project->path), search_project, project->path, &answer,
				  err) < 0)
		return NULL;

	struct first_profile profile = { { places, project } };
	struct strings found = answer_strings(&answer), file = { 0 };

	ARRAY_FOR_EACH (kind, kinds)
		if (strings_contain(&found, kind->marks))
			add_kind(&profile, kind);
	if (strings_contain(&found, BELOW_TOP))
		POOL_ADD(&profile.mirrors.notes, MONOREPO_NOTE);
	POOL_ADD(&file,
		 pool_printf(OPENING,
			     profile.names.count
				     ? pool_printf("in %s", strings_join(&profile.names, ", "))
				     : "of no kind that remand init knows"));
	add_section(&file, "  read:", &profile.mirrors.reads);
	add_section(&file, VARIABLES_HEADING, &profile.mirrors.variables);
	add_section(&file, COMMANDS_HEADING, &profile.commands);
	if (!profile.commands.count)
		POOL_ADD(&file, TEMPLATE);
	add_section(&file, "", &profile.mirrors.notes);
	return pool_printf("%s\n", strings_join(&file, "\n"));
}
