/*
 * The verb hook: reads an agent's event, and answers with the same call sent through a jail. An
 * agent runs the command unjailed after any failure but exit status 2, so there must be no other.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "agents/exec_setup.h"
#include "agents/hook/answer.h"
#include "agents/hook/fallback.h"
#include "agents/hook/permissions.h"
#include "agents/other_agents.h"
#include "agents/verbs.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/status.h"
#include "confine/child.h"
#include "profiles/catalog.h"
#include "profiles/plan/plan.h"

/* Well before an agent would give up on its hook, and go on without. */
#define PATIENCE_SECONDS 30
#define QUOTED_QUOTE "'\"'\"'"

static void block(int signal_number)
{
	static const char message[] = "remand: the hook was cut short, so the command is blocked\n";

	(void)signal_number;
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(STATUS_ERROR);
}

static void block_on_signals(void)
{
	/* Once confined, abort cannot raise SIGABRT, and ends in a trap or a bad instruction. */
	static const int fatal[] = { SIGABRT, SIGALRM, SIGBUS,  SIGHUP,  SIGILL,
				     SIGINT,  SIGQUIT, SIGSEGV, SIGTERM, SIGTRAP };

	ARRAY_FOR_EACH (number, fatal)
		signal(*number, block);
	alarm(PATIENCE_SECONDS);
}

/* No variable or file is proof: it takes a mount, which a project cannot make where its agent runs.
 */
static bool is_in_jail(void)
{
	struct statx status;

	return statx(AT_FDCWD, JAIL_INIT, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* A path among the options whose meaning depends on the current directory; or NULL. */
static const char *relative_option(const struct request *request)
{
	const Profile *flags = request->flags;
	const Files *files = flags->files ?: &(Files)FILES__INIT;

	LIST_FOR_EACH (profile, &request->profiles)
		if (names_a_file(*profile) && **profile != '/' && !starts_with(*profile, "~/"))
			return *profile;

	const Texts *lists[] = { files->read, files->write, files->cache, flags->sockets };

	ARRAY_FOR_EACH (list, lists)
		for (size_t i = 0; *list && i < (*list)->n_items; i++)
			if (!strchr("/~$", *(*list)->items[i]->text))
				return (*list)->items[i]->text;
	return NULL;
}

/* The agent chooses its directory, and a jail may have filled it. */
static int check_directory(const struct exec_setup *setup, const struct hook_event *event,
			   struct error *err)
{
	const char *cwd = setup->places.cwd;
	const char *project = setup->project.path, *relative = relative_option(&setup->request);

	/* Or exec would start the command at the project's top, among the wrong files. */
	if (project && !path_is_within(cwd, project))
		return error_set(
			err, 0,
			"the agent's directory %s is outside the project %s; start the agent "
			"in the project",
			cwd, project);
	if (relative && !event->tells_directory)
		return error_set(
			err, 0,
			"%s does not tell where a command starts, so %s could be anywhere; "
			"give the hook an absolute path",
			event->agent->name, relative);
	if (relative && !streq(cwd, project ?: ""))
		return error_set(err, 0,
				 "%s would be looked for in %s, which is not the project's top; "
				 "give the hook an absolute path",
				 relative, cwd);
	return 0;
}

static int prepare(struct exec_setup *setup, const struct invocation *invocation,
		   struct strings options, const struct hook_event *event, struct error *err)
{
	const char *agent_cwd = event->cwd;

	if (agent_cwd && *agent_cwd != '/')
		return error_set(err, 0, "the event's cwd is not an absolute path");
	if (agent_cwd && chdir(agent_cwd) < 0)
		return error_set(err, errno, "enter the agent's directory %s", agent_cwd);
	if (exec_setup_prepare(setup, invocation, options, event->start, err) < 0)
		return -1;
	if (!setup->places.cwd)
		return error_set(err, 0, "the agent's directory is gone; restart the agent");
	setup->workspace = "auto";
	setup->is_for_codex = event->agent->id == AGENT_CODEX;
	return check_directory(setup, event, err);
}

/* Fails unless claude's stop a skill's inline shell, which would run unjailed. */
static int read_settings(const struct claude_process *claude, const struct exec_setup *setup,
			 const struct hook_event *event, struct claude_files *files,
			 struct error *err)
{
	const char *start = event->start ?: setup->places.cwd;

	if (event->agent->id != AGENT_CLAUDE)
		return agent_read_rules(event->agent, &setup->places, start, files, err);
	if (claude_read_options(claude, start, files, err) < 0 ||
	    claude_read_files(&setup->places, start, files, err) < 0)
		return -1;

	const struct claude_file *file = claude_file_with(files, NO_SKILL_SHELL);

	if (file && json_is_true(json_object_get(file->settings, NO_SKILL_SHELL)))
		return 0;
	return error_set(err, 0,
			 "claude would run a skill's inline shell unjailed; ask the user to run "
			 "remand init --hook, or to set \"" NO_SKILL_SHELL "\": true in %s",
			 file ? file->name : "the settings that have the hook");
}

/* An agent's own tools run outside, where nothing else keeps them from what a jail lacks. */
static int check_not_hidden(const struct exec_setup *setup, const struct hook_event *event,
			    struct error *err)
{
	const struct places *places = &setup->places;
	struct strings paths = event_paths(event);
	struct request request = setup->request;

	request.project = setup->project.path;
	if (!request.project)
		return 0;

	const struct planned_texts *hidden_paths = plan_hidden_paths(&request, err);

	if (!hidden_paths)
		return -1;
	LIST_FOR_EACH (given, &paths) {
		const char *path =
			path_resolve(claude_path(*given, places->cwd, places->home.path)).path;

		LIST_FOR_EACH (hidden, hidden_paths) {
			if (path_is_within(path, hidden->text))
				return error_set(err, 0, "%s is hidden from this project's jails",
						 path);
			if (event_searches(event) && path_is_within(hidden->text, path))
				return error_set(err, 0,
						 "%s holds a hidden file; search with the %s tool",
						 path, event->agent->shell_tool);
		}
	}
	return 0;
}

/* codex matches no rule against a line with a backslash outside quotes. */
static const char *quote_word(const struct exec_setup *setup, const char *word)
{
	if (!setup->is_for_codex || !strchr(word, '\''))
		return pool_keep(quote_for_shell(word));

	char *quoted = pool_alloc(strlen(QUOTED_QUOTE) * strlen(word) + 3),
	     *end = stpcpy(quoted, "'");

	for (const char *at = word; *at; at++)
		end = *at == '\'' ? stpcpy(end, QUOTED_QUOTE) : mempcpy(end, at, 1);
	stpcpy(end, "'");
	return quoted;
}

static const char *wrap(const struct exec_setup *setup, const char *text, struct error *err)
{
	struct strings words;

	if (exec_setup_command(setup, text, &words, err) < 0)
		return NULL;
	LIST_FOR_EACH (word, &words)
		*word = quote_word(setup, *word);
	return strings_join(&words, " ");
}

/* Its last word, if wrapping that gives the very same line: a look-alike could do anything. */
static const char *unwrap(const struct exec_setup *setup, const char *line)
{
	const char *shell =
		pool_printf(" -- %s -c ", (char *)pool_keep(quote_for_shell(setup->shell)));
	const char *found = strstr(line, shell);

	if (!found)
		return NULL;

	const char *quote = setup->is_for_codex ? QUOTED_QUOTE : "'\\''";
	char *text = pool_alloc(strlen(found)), *end = text;

	for (const char *at = found + strlen(shell); *at; at++) {
		if (starts_with(at, quote)) {
			*end++ = '\'';
			at += strlen(quote) - 1;
		} else if (*at != '\'') {
			*end++ = *at;
		}
	}
	return streq(wrap(setup, text, &(struct error){ 0 }) ?: "", line) ? text : NULL;
}

static int send_to_jail(const struct exec_setup *setup, const struct claude_files *files,
			const struct hook_event *event, struct error *err)
{
	const char *text = json_string_value(json_object_get(event->input, "command"));

	if (!text)
		return error_set(err, 0, "the event's tool_input has no command that is a string");

	const char *inner = unwrap(setup, text);
	struct shell_call call = { inner ?: text, setup->places.cwd, setup->places.home.path,
				   setup->project.path };
	const char *denial = permissions_find(files, "deny", &call);

	if (denial)
		return error_set(err, 0, "the permission rule %s denies it", denial);

	const char *line = inner ? text : wrap(setup, text, err);

	return line ? answer_rewritten(event, line, permissions_find(files, "ask", &call), err)
		    : -1;
}

static int judge(const struct claude_process *claude, const struct invocation *invocation,
		 struct strings options, struct error *err)
{
	struct hook_event event;
	json_auto_t *root = event_read(&event, err);
	int is_needed = !root ? -1 : invocation->fallback ? fallback_is_needed(&event, err) : 1;

	if (is_needed <= 0)
		return is_needed < 0 ? -1 : answer_unchanged(&event, err);

	int kind = event_kind(&event, err);
	struct claude_files files = { 0 };
	struct exec_setup setup;

	if (kind < 0)
		return -1;
	if (kind == CALLS_OTHER_TOOL)
		return answer_unchanged(&event, err);
	if (prepare(&setup, invocation, options, &event, err) < 0)
		return -1;
	if (kind == CALLS_FILE_TOOL)
		return check_not_hidden(&setup, &event, err) < 0 ? -1
								 : answer_unchanged(&event, err);
	if (read_settings(claude, &setup, &event, &files, err) < 0)
		return -1;
	return kind == CALLS_SKILL ? STATUS_DONE : send_to_jail(&setup, &files, &event, err);
}

/* The whole agent is jailed, and no jail can start in another. */
static int step_aside(struct error *err)
{
	struct hook_event event;
	json_auto_t *root = event_read(&event, err);

	return root ? answer_unchanged(&event, err) : -1;
}

int hook(const struct invocation *invocation, struct strings options, struct error *err)
{
	block_on_signals();
	if (is_in_jail())
		return step_aside(err);

	if (invocation->fallback && (options.count > 1 || invocation->request.project))
		return error_set(err, 0, "--fallback takes no other option; remove the others");
	if (invocation->fallback)
		options.count = 0;

	struct claude_process claude = claude_process_open();

	/* The settings that it reads lie in the project, and may name a file anywhere. */
	if (confine_to_reading(WORDS("/"), CALLS_OF_FORKING_READER, err) < 0 ||
	    judge(&claude, invocation, options, err) < 0)
		return error_context(err, "the command is blocked");
	return STATUS_DONE;
}
