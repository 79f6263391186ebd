/* The names of the files that well-known tools run or obey without being asked. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct name_rule {
	const char *reason;
	enum {
		EVERYWHERE,
		/* Not in an installed package, where no agent is started. */
		UNLESS_IN_PACKAGE,
		/* Packages ship these by the hundred, and a routine warning gets waved through. */
		UNLESS_IGNORED,
	} reach;
	bool includes_files; /* the files that it names are sensitive too */
	/* Separated by spaces. Each matches at any depth, in any case, and all beneath it. */
	const char *patterns;
};

/*
 * The rule that `path` falls under, or NULL. With `may_hold`, it is a link or a directory that
 * could supply such a path. `ignored` is the part of `path` inside an ignored directory, or NULL.
 */
const struct name_rule *name_rule_for(const char *path, bool may_hold, const char *ignored);

/* Of all the patterns, for what is stored by them. */
uint64_t name_rules_hash(void);

/* The patterns that have no wildcard; in the pool. */
struct strings name_rules_literal(void);

/* Whether `tail`, an end of `path`, lies inside a package that a package manager installed. */
bool is_in_package(const char *path, const char *tail);

/* Whether this absolute path is the system's, or a program in a bin directory. */
bool link_target_is_program(const char *target);

/* What follows the first slash, or NULL. */
const char *next_component(const char *tail);

/* Whether it is worth resolving. Most sensitive names are missing or plain, which one call tells.
 */
bool may_have_link(int dir_fd, const char *path);
