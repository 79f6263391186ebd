#include "overlay/apply.h"

#include <fcntl.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "overlay/journal.h"

#define SECOND 1000000000

/* A change that needs a copy in the staging folder. */
struct pending {
	const struct applied *applied;
	size_t step;
};

static int copy_file(const struct side *source, int staging_fd, const char *name)
{
	AUTO(content_close) struct content content = { -1 };
	AUTO_FD int fd = openat(staging_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || content_open(source, &content) < 0 ||
	    copy_range(content.fd, content.offset, content.size, fd) < 0)
		return -1;
	return fchmod(fd, source->version.mode);
}

static int copy_link(const struct side *source, int staging_fd, const char *name)
{
	AUTO(content_close) struct content content = { -1 };
	AUTO_FREE char *target = xzalloc(source->version.size + 1);

	if (content_open(source, &content) < 0 ||
	    content_read(&content, 0, target, content.size) < 0)
		return -1;
	return symlinkat(target, staging_fd, name);
}

static int copy(const struct side *source, int staging_fd, const char *name)
{
	if (source->version.kind == KIND_FILE)
		return copy_file(source, staging_fd, name);
	if (source->version.kind == KIND_LINK)
		return copy_link(source, staging_fd, name);
	return mkdirat(staging_fd, name, 0700) < 0
		       ? -1
		       : fchmodat(staging_fd, name, source->version.mode, 0);
}

/* Only root can give a file away, and a namespace knows one group. Otherwise the copy is ours. */
static void keep_owner(int host_fd, const char *path, int staging_fd, const char *name)
{
	AUTO_FD int fd = open_without_links(host_fd, path, O_PATH | O_NOFOLLOW);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    fchownat(staging_fd, name, status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW) < 0)
		errno = 0;
}

static int stage(struct transaction *transaction, const struct application *application,
		 const struct pending *pending, int64_t mtime, struct error *err)
{
	const struct layer *layer = &transaction->draft->tree;
	const struct change *change = pending->applied->change;
	struct step *step = &transaction->steps.items[pending->step];
	struct side source = change_draft_side(layer, change);
	struct slot slot = slot_of(pending->step);
	struct timespec times[] = { { 0, UTIME_OMIT },
				    { mtime / SECOND, (mtime % SECOND + SECOND) % SECOND } };
	int copied = copy(&source, transaction->staging_fd, slot.name), failure = errno;
	struct version now;

	if (version_look_beneath(layer->upper_fd, change->path, &now) < 0 ||
	    !version_untouched(&now, &change->draft)) {
		error_fill(err, 0, "a jail is still writing %s; try again", change->path);
		err->code = ESTALE;
		return -1;
	}
	if (copied < 0)
		return error_set(err, failure, "copy %s", change->path);
	if (change->host.kind != KIND_ABSENT)
		keep_owner(layer->host_fd, change->path, transaction->staging_fd, slot.name);
	if (utimensat(transaction->staging_fd, slot.name, times, AT_SYMLINK_NOFOLLOW) < 0 ||
	    version_look(transaction->staging_fd, slot.name, &step->after, NULL) < 0)
		return error_set(err, errno, "copy %s", change->path);

	struct side staged = { step->after, transaction->staging_fd, slot.name };

	return application->check_copy ? application->check_copy(pending->applied, &staged, err)
				       : 0;
}

static int compare_mtimes(const void *a, const void *b)
{
	int64_t first = ((const struct pending *)a)->applied->change->draft.mtime;
	int64_t second = ((const struct pending *)b)->applied->change->draft.mtime;

	return (first > second) - (first < second);
}

/* Removals come first and deepest first, so that a folder is empty by the time it is replaced. */
static size_t order_steps(struct transaction *transaction, const struct application *application,
			  struct pending *to_stage)
{
	size_t count = 0;

	for (size_t i = application->changes.count; i-- > 0;) {
		const struct change *change = application->changes.items[i].change;

		if (change->draft.kind == KIND_ABSENT)
			LIST_ADD(&transaction->steps, (struct step){ change->path, change->host });
	}
	LIST_FOR_EACH (applied, &application->changes) {
		const struct change *change = applied->change;
		struct step step = { change->path, change->host, change->host };

		if (change->draft.kind == KIND_ABSENT)
			continue;
		step.after.mode = change->draft.mode;
		if (change->draft.kind != KIND_FOLDER || change->host.kind != KIND_FOLDER)
			to_stage[count++] = (struct pending){ applied, transaction->steps.count };
		LIST_ADD(&transaction->steps, step);
	}
	return count;
}

/*
 * Each copy is newer than all that the host has built, so that builds notice. Among themselves they
 * keep the draft's order, so that an output which was stale there is stale here too.
 */
static int stage_all(struct transaction *transaction, const struct application *application,
		     struct error *err)
{
	AUTO_FREE struct pending *pending = xzalloc(application->changes.count * sizeof(*pending));
	size_t count = order_steps(transaction, application, pending);
	struct version staging;

	if (version_look(transaction->staging_fd, ".", &staging, NULL) < 0)
		return error_set(err, errno, "look at the staging folder");
	qsort(pending, count, sizeof(*pending), compare_mtimes);
	for (size_t i = 0, rank = 1; i < count; i++) {
		const struct applied *applied = pending[i].applied;

		rank += i && compare_mtimes(&pending[i - 1], &pending[i]);
		if (stage(transaction, application, &pending[i],
			  applied->keeps_mtime ? applied->change->draft.mtime
					       : staging.mtime + (int64_t)rank,
			  err) < 0)
			return -1;
	}
	return 0;
}

/* While jails run, the draft's copies must stay. They stop being changes by becoming the base. */
static int advance_bases(struct layer *layer, const struct transaction *transaction,
			 struct error *err)
{
	LIST_FOR_EACH (step, &transaction->steps) {
		const struct base *old = bases_find(&layer->bases, step->path);
		struct side landed = { step->after, layer->host_fd, step->path };
		struct version host;

		/* The rename gave it a new ctime. */
		if (version_look_beneath(layer->host_fd, step->path, &host) == 0 &&
		    version_unedited(&host, &step->after))
			landed.version = host;
		if (bases_record(&layer->bases, step->path, &landed, old && old->is_sealed, err) <
		    0)
			return -1;
	}
	return 0;
}

int draft_apply(struct draft *draft, const struct application *application, struct error *err)
{
	struct transaction transaction;
	struct error at_end;
	bool failed = transaction_begin(&transaction, draft, err) < 0 ||
		      stage_all(&transaction, application, err) < 0 ||
		      transaction_commit(&transaction, err) < 0;

	if (failed)
		error_prepend(err, "nothing was applied");
	else if (application->jails_run)
		failed = advance_bases(&draft->tree, &transaction, err) < 0;
	if (transaction_end(&transaction, &at_end) < 0) {
		*err = at_end;
		return error_cure(err, "the next remand command on this draft will try again");
	}
	return failed ? -1 : 0;
}
