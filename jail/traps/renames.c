#include "jail/traps/renames.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/file.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/traps/rename_arguments.h"

bool is_rename(const struct seccomp_notif *call)
{
	int number = call->data.nr;

	return number == SCMP_SYS(rename) || number == SCMP_SYS(renameat) ||
	       number == SCMP_SYS(renameat2);
}

/* One that is not empty is the draft's to act on. */
static void drop_record(struct renames *renames)
{
	struct stat status;

	if (!renames->record)
		return;
	if (lstat(renames->record, &status) == 0 && !status.st_size)
		unlink(renames->record);
	close(renames->records_fd);
	free(renames->record);
	renames->record = NULL;
}

/* The worker can put a link anywhere beneath the draft's directory, so none is followed there. */
static int make_record(struct renames *renames)
{
	AUTO_FD int draft_fd = open(renames->records.draft, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *pattern = path_join(renames->records.path, "XXXXXX");

	drop_record(renames);
	if (draft_fd < 0 || (renames->records_fd = make_parent(draft_fd, pattern, 0700)) < 0)
		return -1;
	renames->record = path_join(path_of_fd(renames->records_fd).text, path_name(pattern));

	AUTO_FD int fd = mkostemp(renames->record, O_CLOEXEC);

	return fd < 0 || flock(fd, LOCK_EX) < 0 ? -1 : fd_take(&fd);
}

static int hand_on(struct renames *renames, const struct seccomp_notif *call)
{
	AUTO(operand_close) struct operand from = { -1 };
	AUTO(operand_close) struct operand to = { -1 };
	AUTO_FD int record_fd = -1;
	InitRequest__CopyUp copy_up = INIT_REQUEST__COPY_UP__INIT;
	InitRequest request = INIT_REQUEST__INIT;

	if (operand_read(call, 0, &from) < 0 || operand_read(call, 1, &to) < 0 ||
	    !trap_still_waits(renames->listener_fd, call) ||
	    (renames->records.draft && (record_fd = make_record(renames)) < 0))
		return -1;
	request.copy_up = &copy_up;
	copy_up.from = from.path;
	copy_up.to = to.path;
	copy_up.flags = rename_flags(call);
	copy_up.may_use_threads = !renames->has_pid_limit;
	return channel_send(renames->control_fd, &request.base,
			    &(struct channel_fds){ { from.start_fd, to.start_fd, record_fd },
						   2 + (record_fd >= 0) });
}

void renames_take_result(struct renames *renames, int error_code)
{
	struct seccomp_notif *first = renames->waiting.items;

	drop_record(renames);
	while (renames->waiting.count) {
		if (error_code)
			trap_answer(renames->listener_fd, first, error_code);
		else
			trap_continue(renames->listener_fd, first);
		memmove(first, first + 1, --renames->waiting.count * sizeof(*first));
		if (renames->waiting.count && hand_on(renames, first) == 0)
			return;
		error_code = 0;
	}
}

void renames_take(struct renames *renames, const struct seccomp_notif *call)
{
	if ((pid_t)call->pid == renames->init ||
	    !rename_may_need_copy_up(call, renames->has_more_layers)) {
		trap_continue(renames->listener_fd, call);
		return;
	}

	/* One at a time, or a full socket could block us while init waits for an answer. */
	LIST_ADD(&renames->waiting, *call);
	if (renames->waiting.count == 1 && hand_on(renames, call) < 0)
		renames_take_result(renames, 0);
}
