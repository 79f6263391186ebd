/* A tool call's process, which cannot outlive the server. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "agents/mcp/tool_output.h"
#include "base/error.h"

/* Starts zeroed. */
struct tool_process {
	pid_t pid;
	int output_fd;
	int64_t kill_at_ms; /* 0 until it is asked to stop */
	struct tool_output output;
};

/* Forks. In the child, `pid` is 0, stdin is empty, and stdout and stderr lead to the parent. */
int tool_process_fork(struct tool_process *process, struct error *err);

/* Asks the process to end, and sets the time at which it has had its chance. */
void tool_process_stop(struct tool_process *process);

/* Kills the process if it was asked to stop, waits for it, and returns its exit status. */
int tool_process_end(struct tool_process *process);
