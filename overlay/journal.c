#include "overlay/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "base/record.h"

#define JOURNAL "journal"

struct slot slot_of(size_t step)
{
	struct slot slot;

	snprintf(slot.name, sizeof(slot.name), "%zu", step);
	return slot;
}

static int write_journal(const struct transaction *transaction, Journal__Phase phase,
			 struct error *err)
{
	size_t count = phase == JOURNAL__PHASE__EXCHANGING ? transaction->steps.count : 0;
	AUTO_FREE Journal__Step **pointers = xzalloc(count * sizeof(*pointers));
	AUTO_FREE struct stored_step {
		Journal__Step step;
		VersionRecord before, after;
	} *stored = xzalloc(count * sizeof(*stored));
	Journal journal = JOURNAL__INIT;

	for (size_t i = 0; i < count; i++) {
		const struct step *step = &transaction->steps.items[i];

		stored[i] =
			(struct stored_step){ JOURNAL__STEP__INIT, version_to_record(&step->before),
					      version_to_record(&step->after) };
		stored[i].step.path = (char *)step->path;
		stored[i].step.before = &stored[i].before;
		stored[i].step.after = &stored[i].after;
		pointers[i] = &stored[i].step;
	}
	journal.format = RECORD_FORMAT;
	journal.phase = phase;
	journal.staging = (char *)transaction->staging;
	journal.steps = pointers;
	journal.n_steps = count;
	return record_write(transaction->draft->path, JOURNAL, &journal.base,
			    MUST_SURVIVE_POWER_CUT, err);
}

int transaction_begin(struct transaction *transaction, const struct draft *draft, struct error *err)
{
	uint64_t unique = 0;

	*transaction = (struct transaction){ draft, .staging_fd = -1 };
	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return error_set(err, errno, "name the staging folder");
	transaction->staging = pool_printf(".remand-apply-%016" PRIx64, unique);
	if (write_journal(transaction, JOURNAL__PHASE__STAGING, err) < 0)
		return -1;
	if (mkdirat(draft->tree.host_fd, transaction->staging, 0700) < 0 ||
	    (transaction->staging_fd = open_folder(draft->tree.host_fd, transaction->staging)) < 0)
		return error_set(err, errno, "make a staging folder in %s", draft->project);
	return 0;
}

static bool only_changes_mode(const struct step *step)
{
	return step->before.kind == KIND_FOLDER && step->after.kind == KIND_FOLDER;
}

static int set_folder_mode(int dir_fd, const char *name, mode_t mode)
{
	AUTO_FD int fd = open_without_links(dir_fd, name, O_PATH | O_DIRECTORY);

	return fd < 0 ? -1 : chmod(path_of_fd(fd).text, mode);
}

/* Swaps the project's entry with the staged one, given which of the two are there. */
static int swap(int dir_fd, const char *name, bool in_project, int staging_fd, const char *slot,
		bool in_staging)
{
	if (!in_staging)
		return renameat2(dir_fd, name, staging_fd, slot, RENAME_NOREPLACE);
	return renameat2(staging_fd, slot, dir_fd, name,
			 in_project ? RENAME_EXCHANGE : RENAME_NOREPLACE);
}

/* Whether `expected` is at `name`; and if that is a folder, an empty one. */
static bool holds_just(int dir_fd, const char *name, const struct version *expected)
{
	AUTO(strings_free) struct strings names = { 0 };
	struct version found;

	if (version_look(dir_fd, name, &found, NULL) < 0 || !version_unedited(&found, expected))
		return false;

	AUTO_FD int fd = found.kind == KIND_FOLDER ? open_folder(dir_fd, name) : -1;

	return found.kind != KIND_FOLDER ||
	       (fd >= 0 && list_folder(fd, &names) == 0 && !names.count);
}

static int fail_stale(const struct step *step, struct error *err)
{
	error_fill(err, 0, "%s changed on the host just now; try again", step->path);
	err->code = ESTALE;
	return -1;
}

static int take_step(const struct transaction *transaction, size_t index, struct error *err)
{
	const struct step *step = &transaction->steps.items[index];
	AUTO_FD int dir_fd = open_parent(transaction->draft->tree.host_fd, step->path);
	const char *name = path_name(step->path);
	struct slot slot = slot_of(index);
	struct version found;

	if (dir_fd < 0 || version_look(dir_fd, name, &found, NULL) < 0)
		return is_no_folder(errno) ? fail_stale(step, err)
					   : error_set(err, errno, "open %s", step->path);

	/* Not by ctime, which an earlier step has changed if it moved another link to this file. */
	if (!version_unedited(&found, &step->before))
		return fail_stale(step, err);
	if (only_changes_mode(step))
		return set_folder_mode(dir_fd, name, step->after.mode) < 0
			       ? error_set(err, errno, "change the mode of %s", step->path)
			       : 0;
	if (swap(dir_fd, name, step->before.kind != KIND_ABSENT, transaction->staging_fd, slot.name,
		 step->after.kind != KIND_ABSENT) < 0)
		return errno == EEXIST ? fail_stale(step, err)
				       : error_set(err, errno, "replace %s", step->path);

	/* The look above could not be in one step with the swap, so look again at what came out. */
	return holds_just(transaction->staging_fd, slot.name, &step->before)
		       ? 0
		       : fail_stale(step, err);
}

int transaction_commit(const struct transaction *transaction, struct error *err)
{
	if (syncfs(transaction->staging_fd) < 0)
		return error_set(err, errno, "sync the staged files");
	if (write_journal(transaction, JOURNAL__PHASE__EXCHANGING, err) < 0)
		return -1;
	for (size_t i = 0; i < transaction->steps.count; i++)
		if (take_step(transaction, i, err) < 0)
			return -1;
	if (syncfs(transaction->staging_fd) < 0)
		return error_set(err, errno, "sync the project");
	return write_journal(transaction, JOURNAL__PHASE__DONE, err);
}

/* A step shows by what is where. One that the host has built on since is left as it is. */
static int take_back(int host_fd, int staging_fd, const struct step *step, size_t index)
{
	AUTO_FD int dir_fd = open_parent(host_fd, step->path);
	const char *name = path_name(step->path);
	struct slot slot = slot_of(index);
	struct version found, staged;

	if (dir_fd < 0)
		return is_no_folder(errno) ? 0 : -1;
	if (version_look(dir_fd, name, &found, NULL) < 0 ||
	    version_look(staging_fd, slot.name, &staged, NULL) < 0)
		return -1;
	if (only_changes_mode(step))
		return version_unedited(&found, &step->after)
			       ? set_folder_mode(dir_fd, name, step->before.mode)
			       : 0;
	if (!holds_just(dir_fd, name, &step->after) ||
	    (found.kind == KIND_ABSENT && staged.kind == KIND_ABSENT))
		return 0;
	return swap(dir_fd, name, found.kind != KIND_ABSENT, staging_fd, slot.name,
		    staged.kind != KIND_ABSENT);
}

static int roll_back(const struct draft *draft, const Journal *journal, struct error *err)
{
	AUTO_FD int staging_fd = open_folder(draft->tree.host_fd, journal->staging);

	/* With the old versions gone, each file stays as it is, and the rest stays held. */
	if (staging_fd < 0)
		return errno == ENOENT ? 0 : error_set(err, errno, "open %s", journal->staging);
	for (size_t i = journal->n_steps; i-- > 0;) {
		const Journal__Step *stored = journal->steps[i];
		struct step step = { stored->path, version_from_record(stored->before),
				     version_from_record(stored->after) };

		if (take_back(draft->tree.host_fd, staging_fd, &step, i) < 0)
			return error_set(err, errno, "put back %s, which is kept as %s/%zu",
					 step.path, journal->staging, i);
	}
	return syncfs(staging_fd) < 0 ? error_set(err, errno, "sync the project") : 0;
}

int journal_recover(const struct draft *draft, const char **outcome, struct error *err)
{
	AUTO(message_free) Journal *journal = NULL;

	*outcome = NULL;
	if (record_read(draft->path, JOURNAL, &journal__descriptor, &journal, err) < 0)
		return -1;
	if (!journal)
		return 0;
	if ((journal->phase == JOURNAL__PHASE__EXCHANGING && roll_back(draft, journal, err) < 0) ||
	    remove_tree(draft->tree.host_fd, journal->staging, err) < 0 ||
	    remove_tree(draft->fd, JOURNAL, err) < 0)
		return -1;
	*outcome = journal->phase == JOURNAL__PHASE__DONE
			   ? "an interrupted apply was finished"
			   : "an interrupted apply was rolled back; its changes are still held";
	return 0;
}

int transaction_end(struct transaction *transaction, struct error *err)
{
	const char *outcome;

	fd_close(&transaction->staging_fd);
	free(transaction->steps.items);
	return journal_recover(transaction->draft, &outcome, err);
}
