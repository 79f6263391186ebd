/* What the planner needs of a tool's file, as a few strings that can cross a pipe. */
#pragma once

#include "profiles/tools/files.h"

enum {
	SUMMARY_TEXT,    /* for the jail; "" if nothing is passed */
	SUMMARY_FAILURE, /* why all of it is left out; or "" */
	/* The lines of each list in a struct filtered, as in "line 1" or "lines 1, 4"; or "". */
	SUMMARY_LEFT_OUT,
	SUMMARY_MIRRORS,
	SUMMARY_IRRELEVANT,
	SUMMARY_MIRRORS_TEXT, /* not for the jail, since it may hold a credential */
	SUMMARY_STRINGS
};

/* Both are in the pool. `path` has no link in it. */
struct strings summary_of_file(const struct tool *tool, const char *path);
struct strings summary_of_failure(const char *why);
