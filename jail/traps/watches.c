#include "jail/traps/watches.h"

#include <limits.h>
#include <seccomp.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "jail/traps/watch_arguments.h"

static bool opens(const struct seccomp_notif *call)
{
	return call->data.nr == SCMP_SYS(inotify_init) || call->data.nr == SCMP_SYS(inotify_init1);
}

bool is_watch_call(const struct seccomp_notif *call)
{
	return opens(call) || call->data.nr == SCMP_SYS(inotify_add_watch) ||
	       call->data.nr == SCMP_SYS(inotify_rm_watch);
}

/* Returns init's end. */
static int subscribe(struct watch_calls *calls)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	shutdown(ends[0], SHUT_WR);
	calls->source.subscribe(calls->source.context, ends[1]);
	calls->has_subscribed = true;
	close(ends[1]);
	return ends[0];
}

/* It returns as watch_describe_change does. */
static int describe_open(struct watch_calls *calls, const struct seccomp_notif *call,
			 InitRequest__Watch *watch, struct channel_fds *fds)
{
	if (!watch_can_be_served(calls->listener_fd, call, calls->init))
		return LET_RUN;
	watch->kind = INIT_REQUEST__WATCH__KIND__OPEN;
	watch->number = watch_flags(call);
	if (calls->has_subscribed)
		return 0;
	watch->roots = (char **)calls->source.roots.items;
	watch->n_roots = calls->source.roots.count;
	watch->has_is_stacked = watch->is_stacked = calls->source.is_stacked;
	return (fds->items[fds->count++] = subscribe(calls)) < 0 ? LET_RUN : 0;
}

/* Whether init has the call now. If not, it has been answered. */
static bool hand_on(struct watch_calls *calls, const struct seccomp_notif *call)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	InitRequest__Watch watch = INIT_REQUEST__WATCH__INIT;
	InitRequest request = INIT_REQUEST__INIT;
	char path[PATH_MAX] = "";

	watch.path = path;
	request.watch = &watch;

	int result = opens(call) ? describe_open(calls, call, &watch, &fds)
				 : watch_describe_change(calls->listener_fd, call, &watch, &fds);

	if (result == 0 && channel_send(calls->control_fd, &request.base, &fds) == 0)
		return true;
	if (result > 0)
		trap_answer(calls->listener_fd, call, result);
	else
		trap_continue(calls->listener_fd, call);
	return false;
}

static void drop_first(struct watch_calls *calls)
{
	struct seccomp_notif *first = calls->waiting.items;

	memmove(first, first + 1, --calls->waiting.count * sizeof(*first));
}

/* One at a time, or a full socket could block both us and init. */
static void hand_on_next(struct watch_calls *calls)
{
	while (calls->waiting.count && !hand_on(calls, calls->waiting.items))
		drop_first(calls);
}

void watch_calls_take(struct watch_calls *calls, const struct seccomp_notif *call)
{
	LIST_ADD(&calls->waiting, *call);
	if (calls->waiting.count == 1)
		hand_on_next(calls);
}

void watch_calls_take_result(struct watch_calls *calls, const InitReport *report, int fd)
{
	const struct seccomp_notif *call = calls->waiting.items;

	if (!calls->waiting.count)
		return;
	if (report->has_number && report->number < 0)
		trap_answer(calls->listener_fd, call, -MAX(report->number, -INT_MAX));
	else if (!report->has_number || (opens(call) && fd < 0))
		trap_continue(calls->listener_fd, call);
	else if (opens(call))
		trap_return_descriptor(calls->listener_fd, call, fd,
				       watch_flags(call) & IN_CLOEXEC);
	else
		trap_return(calls->listener_fd, call, report->number);
	drop_first(calls);
	hand_on_next(calls);
}
