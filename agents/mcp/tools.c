#include "agents/mcp/tools.h"

#include <fcntl.h>

#include "agents/mcp/rpc.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "base/status.h"
#include "overlay/draft.h"

enum argument_kind {
	NO_ARGUMENT,
	SHELL_TEXT,
	OPTIONAL_PATHS,
};

static const struct mcp_tool {
	const char *name, *description, *when_silent;
	enum argument_kind kind;
	const char *argument, *argument_help;
} tools[] = {
	{ "exec",
	  "Run a shell command in a jail that sees the project. Gives stdout and stderr together, "
	  "cut in the middle if they are long. Each call is a new shell with no stdin: cd, "
	  "variables, /tmp and background processes end with it. Unless the user chose otherwise, "
	  "changes to the project are held in a draft, which later calls see and other tools do "
	  "not. Only the user can apply them, or grant more.",
	  "[no output]", SHELL_TEXT, "command", "The shell text to run" },
	{ "status", "List the changes to the project that are held for the user's review.",
	  "[no changes are held]", NO_ARGUMENT },
	{ "diff", "Show the held changes as a patch, cut in the middle if it is long.",
	  "[no differences]", OPTIONAL_PATHS, "paths",
	  "Show only these files and directories, relative to the project's top" },
	{ "feedback",
	  "Read the user's reviews of the held changes, latest first: their comments, and what "
	  "they rejected or edited.",
	  "[no feedback yet]", NO_ARGUMENT },
};

static json_t *input_schema(const struct mcp_tool *tool)
{
	json_t *properties = json_object(), *required = NULL;

	if (tool->kind == SHELL_TEXT) {
		json_object_set_new(properties, tool->argument,
				    json_pack("{s:s, s:s}", "type", "string", "description",
					      tool->argument_help));
		required = json_pack("[s]", tool->argument);
	} else if (tool->kind == OPTIONAL_PATHS) {
		json_object_set_new(properties, tool->argument,
				    json_pack("{s:s, s:{s:s}, s:s}", "type", "array", "items",
					      "type", "string", "description",
					      tool->argument_help));
	}
	return json_pack("{s:s, s:o, s:o*, s:b}", "type", "object", "properties", properties,
			 "required", required, "additionalProperties", false);
}

json_t *tools_describe(void)
{
	json_t *all = json_array();

	ARRAY_FOR_EACH (tool, tools)
		json_array_append_new(all,
				      json_pack("{s:s, s:s, s:o, s:{s:b}}", "name", tool->name,
						"description", tool->description, "inputSchema",
						input_schema(tool), "annotations", "readOnlyHint",
						tool->kind != SHELL_TEXT));
	return json_pack("{s:o}", "tools", all);
}

static bool are_words(const json_t *values)
{
	for (size_t i = 0; i < json_array_size(values); i++)
		if (!rpc_string(json_array_get(values, i)))
			return false;
	return json_is_array(values);
}

static json_t *argument_of(const struct mcp_tool *tool, json_t *params)
{
	return json_object_get(json_object_get(params, "arguments"), tool->argument);
}

static int check_arguments(const struct mcp_tool *tool, json_t *params, struct error *err)
{
	json_t *arguments = json_object_get(params, "arguments"), *value;
	const char *name;

	if (arguments && !json_is_object(arguments) && !json_is_null(arguments))
		return error_set(err, 0, "the arguments must be an object");
	json_object_foreach(arguments, name, value)
	{
		/* Gemini CLI adds it to every tool, to order its own calls, and passes it on. */
		if (streq(name, "wait_for_previous") && json_is_boolean(value))
			continue;
		if (!tool->argument || !streq(name, tool->argument))
			return error_set(err, 0, "%s has no argument \"%s\"; leave it out",
					 tool->name, name);
	}
	value = argument_of(tool, params);
	if (tool->kind == SHELL_TEXT && !rpc_string(value))
		return error_set(err, 0, "%s needs \"%s\", a string with no NUL", tool->name,
				 tool->argument);
	if (tool->kind == OPTIONAL_PATHS && value && !are_words(value))
		return error_set(err, 0, "\"%s\" must be a list of strings with no NUL",
				 tool->argument);
	return 0;
}

const struct mcp_tool *tool_for(json_t *params, struct error *err)
{
	const char *name = rpc_string(json_object_get(params, "name"));

	ARRAY_FOR_EACH (tool, tools)
		if (name && streq(name, tool->name))
			return check_arguments(tool, params, err) < 0 ? NULL : tool;
	error_fill(err, 0, "there is no such tool; there are exec, status, diff and feedback");
	return NULL;
}

/* It ends the process, as the verbs do that take its place. */
static int print_feedback(int draft_fd, struct error *err)
{
	struct bytes text = { 0 };

	if ((read_file(draft_fd, FEEDBACK_FILE, SIZE_MAX, &text) < 0 && errno != ENOENT) ||
	    write_all(STDOUT_FILENO, text.data, text.size) < 0)
		return error_set(err, errno, "read the feedback");
	_exit(STATUS_DONE);
}

static int review_command(const struct exec_setup *setup, const char *verb, const json_t *paths,
			  struct strings *words, struct error *err)
{
	const char *project = setup->project.path;
	struct profile_stack stack;

	if (!project) {
		*err = setup->why_no_project;
		return -1;
	}
	if (profile_stack_build(&setup->request, &setup->places, &setup->project, &stack, err) < 0)
		return -1;
	if (chdir(project) < 0)
		return error_set(err, errno, "enter %s", project);

	const char *draft = request_draft(&setup->request, stack.profile);
	const char *start[] = {
		setup->launcher, verb, "--project", project, "--draft", draft, "--"
	};
	/* Before its first command too, the server's draft exists, and is empty. */
	AUTO_FD int draft_fd =
		make_directories(AT_FDCWD, draft_path(setup->project.state, draft), err);

	if (draft_fd < 0)
		return -1;
	if (streq(verb, "feedback"))
		return print_feedback(draft_fd, err);
	ARRAY_FOR_EACH (word, start)
		POOL_ADD(words, *word);
	for (size_t i = 0; i < json_array_size(paths); i++)
		POOL_ADD(words, json_string_value(json_array_get(paths, i)));
	return 0;
}

int tool_become(const struct mcp_tool *tool, json_t *params, const struct exec_setup *setup,
		struct error *err)
{
	const json_t *argument = argument_of(tool, params);
	struct strings words = { 0 };

	if (tool->kind == SHELL_TEXT
		    ? exec_setup_command(setup, json_string_value(argument), &words, err)
		    : review_command(setup, tool->name, argument, &words, err))
		return -1;
	POOL_ADD(&words, NULL);
	execv(setup->launcher, (char *const *)words.items);
	error_fill(err, errno, "start %s", setup->launcher);
	return err->code == E2BIG ? error_cure(err, "send it in parts of under 128 KiB") : -1;
}

json_t *tool_result(const struct mcp_tool *tool, const struct tool_output *output, int status)
{
	return json_pack("{s:[{s:s, s:o}], s:b}", "content", "type", "text", "text",
			 tool_output_text(output, status, tool->when_silent), "isError",
			 status != STATUS_DONE);
}
