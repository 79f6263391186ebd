#include "overlay/txn/staging.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/path.h"
#include "overlay/txn/attributes.h"

static int open_entry(int root_fd, const char *path)
{
	return root_fd < 0 || !path ? -1 : open_without_links(root_fd, path, O_PATH | O_NOFOLLOW);
}

/* From the file that it replaces or brings back; else from its directory. */
static int give_attributes(const struct site *site, const struct step *step,
			   const struct content *content)
{
	bool rides_along = step->record->rides_along;
	bool replaces = step->before.kind == step->source.version.kind;
	bool is_open = content->fd >= 0 && step->source.path;
	AUTO_FD int opened_fd =
		replaces || is_open ? -1 : open_entry(step->source.fd, step->source.path);
	int source_fd = is_open ? content->fd : opened_fd;
	bool brings_back = site->journal->purpose == JOURNAL__PURPOSE__UNDO && source_fd >= 0;

	/* It was made in its own directory, and so has what that hands down. */
	if (rides_along && !replaces && !brings_back && !has_acl(source_fd))
		return 0;

	AUTO_FD int fd = open_entry(site->staging_fd, step->staged_at);

	if (replaces) {
		AUTO_FD int old_fd = open_entry(site->layer->host_fd, step->path);

		/* If it has gone, taking the step will say so. */
		return old_fd < 0 && is_no_directory(errno) ? 0 : attributes_copy(old_fd, fd);
	}
	if (brings_back)
		return attributes_copy(source_fd, fd);

	AUTO_FD int directory_fd = rides_along ? open_parent(site->staging_fd, step->staged_at)
					       : open_parent(site->layer->host_fd, step->path);

	return directory_fd < 0 && is_no_directory(errno)
		       ? 0
		       : attributes_inherit(directory_fd, source_fd, fd);
}

struct copy {
	const struct step *step;
	int64_t mtime;
};

struct stager {
	const struct site *site;
	const struct transaction *transaction;
	struct copy *copies;
	size_t count, done;
	pthread_mutex_t callbacks;
};

static int tell_caller(struct stager *stager, const struct step *step, const struct side *staged,
		       struct error *err)
{
	const struct transaction *transaction = stager->transaction;

	pthread_mutex_lock(&stager->callbacks);

	int result = step->expected_hash ? transaction->check_copy(step, staged, err) : 0;

	if (transaction->show_progress)
		transaction->show_progress(++stager->done, stager->count);
	pthread_mutex_unlock(&stager->callbacks);
	return result;
}

/* Several threads run this at once. */
static int stage(void *context, size_t index, struct error *err)
{
	struct stager *stager = context;
	const struct site *site = stager->site;
	const struct step *step = stager->copies[index].step;
	const struct side *source = &step->source;
	struct side staged = { .fd = site->staging_fd, .path = step->staged_at };
	struct timespec times[] = { { 0, UTIME_OMIT }, as_time(stager->copies[index].mtime) };
	AUTO(content_close) struct content content = { -1 };
	int copied = side_copy_and_hold(source, &content, staged.fd, staged.path), failure = errno;

	if (version_has_content(&source->version) && !content_is_untouched(&content, source))
		return error_stale(err, "a jail is still writing %s; try again", step->path);
	if (copied < 0)
		return error_set(err, failure, "copy %s", step->path);
	if (give_attributes(site, step, &content) < 0)
		return error_set(err, errno, "give %s its ACL and attributes", step->path);
	if (utimensat(staged.fd, staged.path, times, AT_SYMLINK_NOFOLLOW) < 0 ||
	    version_look(staged.fd, staged.path, &staged.version, NULL) < 0)
		return error_set(err, errno, "copy %s", step->path);
	*step->record->after = version_to_record(&staged.version);
	return tell_caller(stager, step, &staged, err);
}

/* What lies in `directory`, the last new one, is staged inside it, and one rename moves them all.
 */
static void add_record(struct step *step, const struct step *directory, Journal__Step **records,
		       size_t number)
{
	Journal__Step *record = records[number] = step->record = pool_alloc(sizeof(*record));
	const char *inside = directory ? path_below(step->path, directory->path) : NULL;
	struct version after = step->source.version;

	if (after.kind == KIND_DIRECTORY && step->before.kind == KIND_DIRECTORY)
		after.inode = step->before.inode;
	else if (after.kind != KIND_ABSENT)
		step->staged_at = pool_keep(inside ? path_join(directory->staged_at, inside)
						   : xstrdup(NUMBERED(number)));
	journal__step__init(record);
	record->path = (char *)step->path;
	record->before = journal_version(&step->before);
	record->after = journal_version(&after);
	record->has_rides_along = record->rides_along = step->staged_at && inside;
	record->has_hash = step->hash.len > 0;
	record->hash = step->hash;
}

static Journal__Step **list_records(struct part *part)
{
	Journal__Step **records = pool_alloc(part->steps.count * sizeof(*records));
	const struct step *directory = NULL;
	size_t count = 0;

	/* Removals first, and deepest first, so that a directory is empty when it is replaced. */
	for (size_t i = part->steps.count; i-- > 0;)
		if (part->steps.items[i].source.version.kind == KIND_ABSENT)
			add_record(&part->steps.items[i], NULL, records, count++);
	LIST_FOR_EACH (step, &part->steps) {
		enum kind kind = step->source.version.kind;

		if (kind != KIND_ABSENT)
			add_record(step, directory, records, count++);
		if (kind == KIND_DIRECTORY && step->staged_at && !step->record->rides_along)
			directory = step;
	}
	return records;
}

/* Directories come first, each before what it holds, and then the rest by age. */
static int compare_ages(const void *a, const void *b)
{
	const struct step *first = ((const struct copy *)a)->step,
			  *second = ((const struct copy *)b)->step;
	const struct version *one = &first->source.version, *other = &second->source.version;

	if (one->kind == KIND_DIRECTORY && other->kind == KIND_DIRECTORY)
		return (first > second) - (first < second);
	if (one->kind == KIND_DIRECTORY || other->kind == KIND_DIRECTORY)
		return one->kind == KIND_DIRECTORY ? -1 : 1;
	return (one->mtime > other->mtime) - (one->mtime < other->mtime);
}

/*
 * Each copy is newer than all that the host has built, so that builds notice. Among themselves they
 * keep their order, so that an output which was stale in the draft is stale here too. One that
 * keeps its own mtime is not let lie in the future.
 */
static int stage_all(const struct site *site, const struct transaction *transaction,
		     const struct part *part, struct error *err)
{
	AUTO_FREE struct copy *copies = xzalloc(part->steps.count * sizeof(*copies));
	struct stager stager = { site, transaction, copies,
				 .callbacks = PTHREAD_MUTEX_INITIALIZER };
	struct version staging;
	size_t directories = 0;

	if (version_look(site->staging_fd, ".", &staging, NULL) < 0)
		return error_set(err, errno, "look at the staging directory");
	LIST_FOR_EACH (step, &part->steps)
		if (step->staged_at)
			copies[stager.count++].step = step;
	qsort(copies, stager.count, sizeof(*copies), compare_ages);

	int64_t mtime = staging.mtime;

	for (size_t i = 0; i < stager.count; i++) {
		const struct version *source = &copies[i].step->source.version;

		mtime += !i || compare_ages(&copies[i - 1], &copies[i]);
		copies[i].mtime =
			copies[i].step->keeps_mtime ? MIN(source->mtime, staging.mtime) : mtime;
		if (source->kind == KIND_DIRECTORY && stage(&stager, directories++, err) < 0)
			return -1;
	}
	return loop_in_parallel(directories, stager.count, stage, &stager, err);
}

static int sync_staged(const struct site *site, const struct transaction *transaction,
		       const struct part *part, struct error *err)
{
	void *(*job)(void *) = part == transaction->parts ? transaction->while_syncing : NULL;
	pthread_t thread;
	bool has_thread = job && pthread_create(&thread, NULL, job, transaction->context) == 0;

	if (job && !has_thread)
		job(transaction->context);

	int result = 0;

	if (syncfs(site->staging_fd) < 0)
		result = error_set(err, errno, "sync the staged files");
	if (has_thread)
		pthread_join(thread, NULL);
	return result;
}

int staging_fill(struct site *site, const struct transaction *transaction, struct part *part,
		 Journal *journal, struct error *err)
{
	const struct layer *layer = site->layer;

	if (!part->steps.count)
		return 0;
	if (mkdirat(layer->host_fd, journal->staging, 0700) < 0 ||
	    (site->staging_fd = open_directory(layer->host_fd, journal->staging)) < 0)
		return error_set(err, errno, "make a staging directory in %s", layer->host_path);

	Journal__Step **records = list_records(part);

	if (stage_all(site, transaction, part, err) < 0 ||
	    sync_staged(site, transaction, part, err) < 0)
		return -1;
	journal->steps = records;
	journal->n_steps = part->steps.count;
	journal->locks = (char **)part->locks.items;
	journal->n_locks = part->locks.count;
	journal->index_digest = (char *)part->index_digest;
	return 0;
}

/*
 * The host's directory may be on another disk than the journal. If the journal's end got there
 * first, a power cut would leave the staging directory and the locks for good.
 */
int staging_remove(const struct site *site, struct error *err)
{
	const struct layer *layer = site->layer;

	if (!site->journal->staging)
		return 0;
	if (remove_tree(layer->host_fd, site->journal->staging, err) < 0)
		return -1;
	return syncfs(layer->host_fd) < 0 ? error_set(err, errno, "sync %s", layer->host_path) : 0;
}
