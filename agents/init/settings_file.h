/* The file in which an agent finds the hook, in a `directory` of its settings. */
#pragma once

#include "agents/agent.h"
#include "agents/claude.h"

/* A missing one has no settings. NULL on failure. */
json_t *settings_file_read(const struct agent *agent, const char *directory, struct error *err);

/* Replaces it in one step. */
int settings_file_write(const struct agent *agent, const char *directory, const char *text,
			struct error *err);
