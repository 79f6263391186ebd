/*
 * Questions to the user's git about the host's repository. It reads the user's configuration, so a
 * command that writes a ref or the index belongs in a view: see review/git/host_config.h.
 */
#pragma once

#include "base/error.h"
#include "base/process.h"

/* git's status when it gives up, as it does outside a repository. */
#define GIT_FATAL 128

#define GIT_IS_MISSING "git is not installed, or only where a jail could have written it"

/* Set by git_program_choose. Until then there is no git. */
extern struct git_program {
	const char *path;
	struct strings code; /* the real paths that it takes to run it, beside the system's */
} git_program;

/* Whether there is a git to ask. */
bool git_is_installed(void);

/* The user's GIT_CONFIG_COUNT, with its keys and values, as NAME=VALUE. git_ask passes them. */
struct strings git_setting_variables(void);

/* How to run git in `directory`, with more `variables` in its environment; in the pool. */
struct capture git_command(const char *directory, const struct strings *arguments,
			   const struct strings *variables);

/* Runs git in `directory`, as process_capture does. */
int git_ask(const char *directory, const struct strings *arguments, const struct bytes *input,
	    struct bytes *output, struct error *err);
/* Starts git now for a git_ask with that same `input` that is sure to follow and give any error. */
void git_ask_ahead(const char *directory, const struct strings *arguments,
		   const struct bytes *input);
/* Starts git for a git_ask_ahead whose input is not known yet. It reads its settings now,
 * and so is used only if that follows soon. */
void git_stand_by(const char *directory, const struct strings *arguments);

/* Whether git_ask gave `status` only because `directory` is in no repository. */
bool git_lacks_repository(const char *directory, int status);

/* In double quotes, as git's configuration and its lists of paths take any text; in the pool. */
const char *git_quote(const char *text);

/* The next NUL-terminated field of `output`, or NULL at its end. `*offset` starts at 0. */
const char *git_next_field(const struct bytes *output, size_t *offset);
