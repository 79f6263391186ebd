#include "launcher/not_found.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "base/quote.h"
#include "confine/child.h"
#include "profiles/commands.h"

struct missing_program {
	const struct launch *launch;
	/* Copies, since the child has no environment. The name may be NULL. */
	const char *name, *search_path;
	const char *on_host; /* the host's program of that name; or NULL */
};

static const char *shell_word(const char *text)
{
	return pool_keep(quote_for_shell(text));
}

static bool passes_path(const struct plan *plan)
{
	LIST_FOR_EACH (variable, &plan->environment)
		if (starts_with(variable->text, "PATH="))
			return variable->origin != NULL;
	return false;
}

/* A jail with no project starts in its home, so no grant brings in what a relative path names. */
static bool is_sought_in_home(const struct plan *plan, const char *name)
{
	return plan->workspace == WORKSPACE__MODE__none && *name != '/' && strchr(name, '/');
}

/* The options that would bring in a program that the host has and the jail lacks; or NULL. */
static const char *missing_grant(const struct plan *plan, const char *name)
{
	const char *on_host = plan_find_program(plan, name);

	if (!on_host || is_sought_in_home(plan, name))
		return NULL;

	const char *real = path_resolve(on_host).path;
	const char *found_in = path_resolve(pool_keep(path_parent(on_host))).path;
	const char *paths[] = { pool_keep(path_join(found_in, path_name(on_host))), real };
	struct strings options = { 0 };

	if (plan_hidden_at(plan, real))
		return NULL;
	ARRAY_FOR_EACH (path, paths) {
		const char *directory = pool_keep(path_parent(*path));
		const char *grant =
			path_is_within(plan->places.home.path, directory) ? *path : directory;
		const char *option = pool_printf("--read %s", shell_word(grant));

		if (!plan_shows(plan, *path) && !strings_contain(&options, option))
			POOL_ADD(&options, option);
	}
	if (options.count && !strchr(name, '/') && !passes_path(plan))
		POOL_ADD(&options, "-e PATH");
	return options.count ? strings_join(&options, " ") : NULL;
}

/* The program after #!, or the one that env is to find there; or NULL. */
static const char *interpreter_of(const char *script)
{
	AUTO_FD int fd = open_regular(AT_FDCWD, path_resolve(script).path);
	char line[256] = "";

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 2 || !starts_with(line, "#!"))
		return NULL;
	line[strcspn(line, "\n")] = '\0';

	struct strings words = strings_split(line + 2, " \t");

	LIST_FOR_EACH (word, &words)
		if (!streq(path_name(*word), "env") && **word != '-' && !strchr(*word, '='))
			return *word;
	return NULL;
}

/* Says so, and returns true, if a grant would have let the program start. */
static bool name_missing_grant(const struct missing_program *missing, FILE *out)
{
	const struct plan *plan = missing->launch->acquired.plan;
	const char *name = missing->name, *grant = missing_grant(plan, name);
	const char *interpreter = missing->on_host ? interpreter_of(missing->on_host) : NULL;

	if (grant)
		fprintf(out, "%s: not found in the jail, though the host has %s; to grant it: %s",
			name, missing->on_host, grant);
	else if (interpreter && (grant = missing_grant(plan, interpreter)))
		fprintf(out, "%s: its interpreter %s is not in the jail; to grant it: %s", name,
			interpreter, grant);
	return grant != NULL;
}

/* Says so, and returns true, if a copy in the home would have let the program start. */
static bool name_missing_copy(const struct missing_program *missing, FILE *out)
{
	const char *name = missing->name;
	const char *base = path_name(name), *in_home = pool_printf("./%s", base);

	if (!is_sought_in_home(missing->launch->plan, name) || !missing->on_host)
		return false;
	LIST_FOR_EACH (put, &missing->launch->invocation->puts)
		if (strstr(*put, base))
			return false;
	fprintf(out,
		"%s: not found, as this jail starts in its own home; to copy it there: --put %s%s",
		name, shell_word(strchr(name, ':') ? pool_printf("%s:", name) : name),
		streq(name, in_home) ? "" : pool_printf(", and run it as %s", shell_word(in_home)));
	return true;
}

static void name_what_is_missing(const struct missing_program *missing, FILE *out)
{
	const char *name = missing->name, *on_host = missing->on_host;
	const char *interpreter = on_host ? interpreter_of(on_host) : NULL;

	if (interpreter && !plan_find_program(missing->launch->plan, interpreter))
		fprintf(out, "%s: its interpreter %s was not found", name, interpreter);
	else if (on_host && !strchr(name, '/'))
		fprintf(out,
			"%s: not found in the jail, though the host has %s; see: remand explain "
			"--why %s",
			name, on_host, shell_word(on_host));
	else
		fprintf(out, "%s: command not found", name);
}

static void name_what_system_lacks(const struct planned_system *system, const char *name,
				   bool was_started, FILE *out)
{
	const char *program = system->host_program;
	const char *interpreter = program ? interpreter_of(program) : NULL;
	const char *need = interpreter   ? pool_printf("its interpreter %s", interpreter)
			   : was_started ? "a library that it needs"
					 : "the loader of the C library that it was built for";

	if (program)
		fprintf(out,
			"%s%s%s it is the host's %s, and the system %s lacks %s; install that or "
			"the program itself on the system, with sudo",
			was_started ? "if " : "", name, was_started ? " did not start:" : ":",
			program, system->name, need);
	else if (!was_started)
		fprintf(out,
			"%s: not found on the system %s, or its interpreter is missing there; "
			"install it with sudo",
			name, system->name);
}

static int explain(const void *context, FILE *out, struct error *err)
{
	const struct missing_program *missing = context;
	const struct plan *plan = missing->launch->acquired.plan;
	bool was_started = !missing->launch->outcome.exec_error;

	if (setenv("PATH", missing->search_path, true) < 0)
		return error_set(err, errno, "set PATH");
	if (plan->system)
		name_what_system_lacks(plan->system, missing->name, was_started, out);
	else if (missing->name &&
		 (name_missing_copy(missing, out) || name_missing_grant(missing, out)))
		return 0;
	else if (missing->name && !was_started)
		name_what_is_missing(missing, out);
	else if (plan->lost_from_path.count)
		fprintf(out,
			"if a program was not found: the jail's PATH lacks %s; to grant one: "
			"--read "
			"DIRECTORY",
			strings_join(&plan->lost_from_path, ", "));
	return 0;
}

int not_found_explain(const struct launch *launch, struct bytes *answer, struct error *err)
{
	const struct plan *plan = launch->acquired.plan;
	const struct strings *command = &launch->acquired.command;
	/* If env or a shell did the looking, it has said what it missed, but it knows of no grants.
	 */
	struct strings words = launch->outcome.exec_error || plan->system
				       ? *command
				       : command_look_into_shell(command);
	const char *name = words.count ? pool_printf("%s", *words.items) : NULL;
	const char *on_host = plan->system ? plan->system->host_program
			      : name       ? plan_find_program(plan, name)
					   : NULL;
	const struct missing_program missing = { launch, name,
						 pool_printf("%s", getenv("PATH") ?: SYSTEM_PATH),
						 on_host };
	struct resolved real = on_host ? path_resolve(on_host) : (struct resolved){ 0 };
	const struct file_rule files[] = {
		{ RIGHT_READ_FILE, STRINGS_AT(&real.path, S_ISREG(real.type)) }, { 0 }
	};
	/* With that capability, root's child finds the same programs as root. */
	const struct confinement confinement = {
		files,
		.capabilities = CAPABILITY(CAP_DAC_OVERRIDE),
		.calls = CALLS_OF_READER,
	};

	return confine_child(&confinement, explain, &missing, answer, err);
}
