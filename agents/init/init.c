/* The verb init: a project's first .remand.yaml, and the hook in its agent settings. */
#include <fcntl.h>
#include <stdio.h>

#include "agents/init/first_profile.h"
#include "agents/init/hook_install.h"
#include "agents/init/settings_file.h"
#include "agents/other_agents.h"
#include "agents/verbs.h"
#include "base/cleanup.h"
#include "base/output.h"
#include "base/process.h"
#include "base/status.h"
#include "host/git_directory.h"
#include "profiles/trust.h"

static int create(int project_fd, const struct bytes *content, struct error *err)
{
	AUTO_FD int fd =
		openat(project_fd, PROJECT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0 && write_all(fd, content->data, content->size) == 0 && fsync(fd) == 0)
		return 0;
	error_fill(err, errno, "write %s", PROJECT_FILE);
	if (fd >= 0)
		unlinkat(project_fd, PROJECT_FILE, 0);
	return -1;
}

static int write_profile(const struct places *places, const struct project *project, int project_fd,
			 struct error *err)
{
	const char *yaml = first_profile_text(places, project, err);

	if (!yaml)
		return -1;

	struct profile_text text = { PROJECT_FILE, { (char *)yaml, strlen(yaml) } };
	Profile *profile;

	if (profile_load(&text, &profile, err) < 0)
		return error_context(
			err, "your tools' settings make no valid profile, so none was written");
	if (create(project_fd, &text.content, err) < 0)
		return -1;
	if (trust_accept(project, &text, err) < 0)
		return error_cure(err, "%s was written; to accept it: remand trust", PROJECT_FILE);
	say_line(BOLD, "Wrote and trusted %s/" PROJECT_FILE ":", project->path);
	fputs(yaml, stdout);
	return 0;
}

struct hook_installs {
	POOL_LIST_OF(struct hook_install);
	struct strings refusals;
};

static bool user_has(const struct agent *agent, const struct places *places)
{
	struct strings programs = strings_split(agent->programs, " ");

	LIST_FOR_EACH (program, &programs)
		if (program_find(*program, getenv("PATH") ?: ""))
			return true;
	return access(agent_home(agent, places), F_OK) == 0;
}

/* claude's is also for a project that has its file already, and for a user who has no agent yet. */
static bool is_wanted(const struct agent *agent, const struct places *places, const char *project)
{
	if (agent->id != AGENT_CLAUDE)
		return user_has(agent, places);
	if (user_has(agent, places) || access(pool_printf("%s/" LOCAL_FILE, project), F_OK) == 0)
		return true;
	ARRAY_FOR_EACH (other, agents)
		if (user_has(other, places))
			return false;
	return true;
}

/* An agent that the user may seldom start does not keep the rest from getting the hook. */
static int prepare_hooks(const struct places *places, const char *project,
			 struct hook_installs *installs, struct error *err)
{
	ARRAY_FOR_EACH (agent, agents) {
		struct hook_install install = { places, project, agent };

		if (!is_wanted(agent, places, project))
			continue;
		if (hook_install_prepare(&install, err) == 0)
			POOL_ADD(installs, install);
		else if (agent->id == AGENT_CLAUDE)
			return -1;
		else
			NOTICE_ADD(&installs->refusals, "%s did not get the hook: %s", agent->name,
				   err->text);
	}
	return 0;
}

static const char *const advice[AGENT_COUNT] = {
	[AGENT_CLAUDE] =
		"Restart claude, in any directory or worktree of this repository.\n"
		"Inline shell in skills is turned off, since it cannot be jailed.\n"
		"Your deny and ask rules still hold. An allow rule such as Bash(make:*) no\n"
		"longer matches, because claude sees each command inside a remand exec.",
	[AGENT_CODEX] =
		"codex runs commands unjailed until you trust the hooks in /hooks.\n"
		"Keep codex's sandbox on. No jail can start in it, so codex will ask to run\n"
		"each jailed command outside it. A command that a rule prompts for is blocked.",
	[AGENT_GEMINI] =
		"Restart gemini, and trust the folder: in any other it runs no hook at all.\n"
		"A command that a rule asks about is blocked.",
	[AGENT_CURSOR] =
		"Open this folder in Cursor, and trust it. The hook is untried with the real\n"
		"Cursor, so have it run ls /.remand once: only a jail has that directory.",
};

static int add_hook(int project_fd, const struct hook_install *install, struct error *err)
{
	const struct agent *agent = install->agent;
	const char *file = agent_file(agent), *top = claude_top(install->places, install->project);
	struct strings lines = strings_split(advice[agent->id], "\n");
	bool may_be_shared = agent->id != AGENT_CLAUDE && faccessat(project_fd, file, F_OK, 0) == 0;

	if (install->own_text) {
		if (settings_file_write(agent, install->own_directory, install->own_text, err) < 0)
			return -1;
		say_line(BOLD, "Added remand hook" FALLBACK " to %s/%s.", install->own_directory,
			 agent->file);
		say_line(
			PLAIN,
			"It acts only in projects that have the hook, in case %s does not load it.",
			agent->name);
	}
	if (!install->text) {
		say_line(PLAIN, "%s has the hook already.", file);
		return STATUS_DONE;
	}
	/* It holds a path of this machine. */
	if ((top && !may_be_shared && git_directory_exclude(top, file, err) < 0) ||
	    settings_file_write(agent, install->directory, install->text, err) < 0)
		return -1;
	say_line(BOLD, "Added the hook to %s:", file);
	say_line(PLAIN, "  %s", install->command);
	LIST_FOR_EACH (line, &lines)
		say_line(PLAIN, "%s", *line);
	if (may_be_shared)
		say_line(PLAIN, "The file now holds a path of this machine, so do not commit it.");
	if (faccessat(project_fd, ".gitmodules", F_OK, 0) == 0)
		say_line(PLAIN,
			 "A submodule is a project of its own: before you start %s in "
			 "one, run remand init --hook there.",
			 agent->name);
	return STATUS_DONE;
}

static int report_gaps(struct hook_installs *installs)
{
	struct strings *gaps = &installs->refusals;

	LIST_FOR_EACH (install, installs)
		LIST_FOR_EACH (file, &install->with_another_remand)
			NOTICE_ADD(gaps,
				   "the hook in %s runs another remand, which may handle any "
				   "command instead of this remand; remove that hook, or change "
				   "its command to: %s",
				   *file, install->command);
	LIST_FOR_EACH (gap, gaps)
		report("%s", *gap);
	return gaps->count ? STATUS_REFUSED : STATUS_DONE;
}

int init(const struct invocation *invocation, struct error *err)
{
	struct project project;
	struct places places;

	if (places_find(&places, err) < 0 ||
	    project_find(&places, invocation->request.project, &project, err) < 0)
		return -1;

	AUTO_FD int project_fd = open_directory(AT_FDCWD, project.path);
	struct hook_installs installs = { 0 };

	if (project_fd < 0)
		return error_set(err, errno, "open %s", project.path);
	/* First, so that settings with a fault leave all as it was. */
	if (invocation->hook && prepare_hooks(&places, project.path, &installs, err) < 0)
		return -1;

	bool exists = faccessat(project_fd, PROJECT_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0;

	if (exists && !invocation->hook) {
		report("%s/" PROJECT_FILE " exists already; edit it, or remove it to start anew",
		       project.path);
		return STATUS_REFUSED;
	}
	if (!exists && write_profile(&places, &project, project_fd, err) < 0)
		return -1;
	LIST_FOR_EACH (install, &installs)
		if (add_hook(project_fd, install, err) < 0)
			return -1;
	return report_gaps(&installs);
}
