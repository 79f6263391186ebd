/*
 * For each path that a layer covers, the host's version that the jail started from. They are kept
 * in one log, with their contents, which is only appended to until it is rewritten whole. Use it
 * under the draft's lock.
 */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "overlay/version.h"

/* Above this, a copy would hold up the command that changed the file. */
#define BASE_CONTENT_LIMIT (64 << 20)
/* Of an earlier version. A larger file is no text that a person edits. */
#define EARLIER_CONTENT_LIMIT (1 << 20)

/* Why a base that is known makes a conflict all the same. Stored by number. */
enum doubt {
	NO_DOUBT = 0,
	TAKES_BACK = 1, /* the jail was shown a later version, and what it wrote lacks that edit */
	MISSED_VERSION = 2, /* nothing shows whether what it wrote was made from the latest one */
};

/* A host's version from before the base, which a jail may have read and may still write from. */
struct earlier {
	struct version version;
	off_t content_at;
	char *blob;
	bool was_applied_over; /* the next version is no edit of the host's, but an apply */
};

struct base {
	char *path;
	struct version version;
	off_t content_at; /* in the log; 0 if the file was too large to keep */
	char *blob;       /* or else its id in the host's git; or NULL */
	bool is_complete; /* all that the host had beneath has a base; what has none came later */
	bool was_seen;    /* a jail had the path in view, and so may have meant to delete it */
	bool was_undone;  /* an undo brought the change back; later bases keep this */
	enum doubt doubt;
	LIST_OF(struct earlier) earlier; /* oldest first */
	size_t judged; /* so many of those are from before a write that was found to hold them */
	uint64_t merged_hash; /* of the draft's file as a merge or a test left it; or 0 */
	int64_t fresh_mtime; /* with which the draft's file is no change, whatever it holds; or 0 */
	int64_t unknown_in;  /* the session in which a later scan may yet find it; or 0 */
	bool awaits_save;    /* but only among the saves, as the host had it open for writing */
	unsigned seen_in;    /* the last scan that came by */
};

struct bases {
	int fd;
	off_t end;
	void *tree;
	size_t count, superseded;
	bool was_damaged;   /* stays set for whoever tells the user */
	bool may_miss_some; /* set by a load; cleared by bases_reset_length */
	bool can_defer;     /* what finds no room on disk may be kept in memory alone */
	bool is_behind;     /* and something was */
	bool is_read_only;  /* another process may be appending just now */
};

struct base_list {
	LIST_OF(struct base *);
};

/* Opens the log in the layer's directory, or reads what another process has added to it since. */
int bases_load(struct bases *bases, int layer_fd, struct error *err);
/*
 * Notes the log's length beside it. A load then tells a record that a killed process left
 * unfinished, which is of no account, from the loss of one that was relied on.
 */
void bases_note_length(const struct bases *bases);
/* The same for a log that `may_miss_some`, once that has been allowed for. */
void bases_reset_length(struct bases *bases);
void bases_close(struct bases *bases);

struct base *bases_find(const struct bases *bases, const char *path);
/* In the order of strcmp. */
struct base_list bases_list(const struct bases *bases);
void base_list_free(struct base_list *list);

/* Records `source` as the base of `path`. Its content is kept only if it holds still meanwhile. */
int bases_record(struct bases *bases, const char *path, const struct side *source, bool is_complete,
		 struct error *err);
/* The same, but the old base joins the earlier versions. */
int bases_follow(struct bases *bases, const char *path, const struct side *source, bool is_complete,
		 struct error *err);
/* The same for what an apply gave the host. The earlier versions stay, if there are any. */
int bases_record_applied(struct bases *bases, const char *path, const struct side *source,
			 bool is_complete, struct error *err);
/* Records a file whose content only the host's git has. */
int bases_record_blob(struct bases *bases, const char *path, struct version version,
		      const char *blob, struct error *err);
/* Records an unknown base, of a path that may never have been in a jail's view. */
int bases_record_unseen(struct bases *bases, const char *path, bool is_complete, struct error *err);
int bases_set_complete(struct bases *bases, struct base *base, bool is_complete, struct error *err);
int bases_set_fresh_mtime(struct bases *bases, struct base *base, int64_t mtime, struct error *err);
int bases_set_undone(struct bases *bases, const char *path, bool was_undone, struct error *err);
int bases_set_unknown_in(struct bases *bases, struct base *base, int64_t since, bool awaits_save,
			 struct error *err);

int bases_set_doubt(struct bases *bases, struct base *base, enum doubt doubt, struct error *err);
/* What `merged_hash` is for a file with this mode, whose content has this stable_hash. */
static inline uint64_t merged_hash_of(uint64_t content_hash, mode_t mode)
{
	return (content_hash & ~(uint64_t)ALLPERMS) | mode;
}

int bases_set_merged_hash(struct bases *bases, struct base *base, uint64_t hash, struct error *err);
/* The draft's file has this hash, and holds all the edits between the earlier versions. */
int bases_set_judged(struct bases *bases, struct base *base, uint64_t hash, struct error *err);
int bases_forget_earlier(struct bases *bases, struct base *base, struct error *err);
int bases_forget(struct bases *bases, const char *path, struct error *err);

/* Forgets each base for which `is_obsolete` says so. */
int bases_sweep(struct bases *bases, bool (*is_obsolete)(const struct base *, void *),
		void *context, bool will_compact, struct error *err);

/* Whether so much was superseded that to rewrite the log is worth its time. */
bool bases_are_bloated(const struct bases *bases);
/*
 * Rewrites the log without what was superseded. Any other process must open it anew when it next
 * takes the lock, which all but a keeper do.
 */
int bases_compact(struct bases *bases, int layer_fd, struct error *err);

/* A base whose content was not kept has the host's, for as long as that is untouched. */
struct side bases_side(const struct bases *bases, const struct base *base, const struct side *host);
struct side bases_earlier_side(const struct bases *bases, const struct earlier *earlier);
