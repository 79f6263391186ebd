/*
 * The configuration of the project's git. A review needs it twice: to confine itself, and to judge.
 * One run of git serves both, as long as none of its files has changed since that began.
 */
#pragma once

#include "host/git_config.h"

/* For git_key_matches: the keys that name what git reads, or its hooks. */
#define GIT_KEYS_OF_FILES                                                                          \
	"include.path includeif.*.path fsck.skiplist core.excludesfile core.attributesfile "       \
	"core.hookspath"

/* Lets git work while the caller does. Only the first call counts. */
void host_settings_ask_ahead(const char *project);
/* Waits for that. Returns false if the caller has to ask git, as about any other directory.
 * In the paths of those keys, only a ~/ is left to expand. */
bool host_settings_recall(const char *directory, struct git_entries *entries);

/* The files of settings and rules that git reads in any repository, if they exist. */
struct strings git_default_files(void);
