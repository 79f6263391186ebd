/*
 * The versions that the host's files have had during a session. A jail that edits such a file may
 * have read any of them, and what it writes is tested against them all. They lie in the layer's
 * directory saves/, which each session begins without:
 *
 *   bases         a log of each version that the host has saved, which only the worker writes
 *   baseline-T/   the files as they were at T, when the session began; a side job makes it
 *     clean       those that git has: "\0PATH\0ID SIZE MODE" for each
 *     bases       copies of the others
 *
 * In both logs, an unknown version is one that was missed. At a directory, it stands for all the
 * files beneath. The baseline calls a directory that git ignores special, and no save in it is
 * kept. Writing them wants no lock.
 */
#pragma once

#include "base/files.h"
#include "overlay/bases.h"

#define SAVES_DIRECTORY "saves"
#define CLEAN_LIST "clean"

struct saves {
	int64_t since; /* of the session that they were loaded for */
	struct bases log, baseline;
	struct bytes clean; /* read when it is first needed */
	int baseline_fd;    /* -1 until that is ready */
};

#define NO_SAVES ((struct saves){ 0, { -1, .is_read_only = true }, { -1 }, .baseline_fd = -1 })

/* In the layer's directory. The caller frees it. */
char *baseline_path(int64_t since);

/* Reads what is new. What cannot be read counts as missed. */
void saves_refresh(struct saves *saves, int layer_fd, int64_t since);
void saves_close(struct saves *saves);

/* Whether the worker has kept no version in this session so far. */
bool saves_are_none(int layer_fd);
/* For the worker: keeps what the host now has at a path. */
void saves_add(struct saves *saves, int layer_fd, const struct side *host, bool may_have_missed);

/*
 * If all is on record up to `host`, gives its path a base, and returns 1. That is the last version
 * from before `written_at`, and those before it become the base's earlier ones.
 */
int saves_give_base(struct saves *saves, struct bases *bases, const struct side *host,
		    int64_t written_at, struct error *err);
