/* The tools that `remand mcp` offers. Each is a verb of remand's, and none takes an option. */
#pragma once

#include <jansson.h>

#include "agents/exec_setup.h"
#include "agents/mcp/tool_output.h"

struct mcp_tool;

/* The result of tools/list. */
json_t *tools_describe(void);

/* The tool that the `params` of a tools/call name; NULL unless its arguments are right too. */
const struct mcp_tool *tool_for(json_t *params, struct error *err);

/* Turns this process into the tool's. Returns only if that fails. */
int tool_become(const struct mcp_tool *tool, json_t *params, const struct exec_setup *setup,
		struct error *err);

/* The result of a tools/call. */
json_t *tool_result(const struct mcp_tool *tool, const struct tool_output *output, int status);
