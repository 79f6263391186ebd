#include "launcher/review_start.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "host/helper.h"
#include "overlay/draft.h"

/* In the draft, from a command that ran alone and needed its review until the next begins. */
#define REVIEWED_MARK "just-reviewed"

pid_t review_start(const struct plan *plan, const char *word, const int streams[3],
		   enum review_place place, struct error *err)
{
	const char *helper = helper_find("remand-review", err), *project = plan->project.path;
	const char *argv[] = { helper,  word,      "review",    "--project",
			       project, "--draft", plan->draft, NULL };
	const struct spawn spawn = { argv, NULL, streams, 3, place == AWAY_FROM_TERMINAL };

	return helper ? process_spawn(&spawn, err) : -1;
}

static const char *mark_of(const struct plan *plan)
{
	return pool_printf("%s/" REVIEWED_MARK, draft_path(plan->project.state, plan->draft));
}

static void send_cue(int socket_fd, int64_t command_began)
{
	send(socket_fd, &command_began, sizeof(command_began), MSG_NOSIGNAL);
}

/* With its cue there already, unless `command_began` is 0. */
static int start(struct last_review *review, const struct plan *plan, int64_t command_began,
		 struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "make a socket");

	AUTO_FD int ours = ends[0];
	AUTO_FD int theirs = ends[1];

	if (command_began)
		send_cue(ours, command_began);

	pid_t pid = review_start(plan, "auto", (const int[]){ theirs, -1, STDERR_FILENO },
				 IN_CALLERS_JOB, err);

	if (pid < 0)
		return -1;
	*review = (struct last_review){ pid, fd_take(&ours) };
	return 0;
}

/*
 * The review answers its cue with a byte, and hangs up when only its exit is left, which is not
 * waited for. Returns whether it has answered.
 */
static bool await(struct last_review *review, const char *mark)
{
	AUTO_FD int fd = review->socket_fd;
	bool has_answered = false;

	/* Ctrl-Z has stopped it with us, and we may have been continued alone. */
	kill(review->pid, SIGCONT);
	review->pid = 0;
	if (mark)
		mknod(mark, S_IFREG | 0600, 0);
	while (TEMP_FAILURE_RETRY(read(fd, &(char){ 0 }, 1)) > 0)
		has_answered = true;
	return has_answered;
}

void last_review_start_ahead(struct last_review *review, const struct plan *plan)
{
	if (plan->workspace == WORKSPACE__MODE__auto && unlink(mark_of(plan)) == 0)
		start(review, plan, 0, &(struct error){ 0 });
}

void last_review_run(struct last_review *review, const struct plan *plan, int64_t command_began,
		     bool jails_run)
{
	const char *mark = jails_run ? NULL : mark_of(plan);
	struct error err;

	/* It leaves if it has to wait long, and a Ctrl-C for the command ends it too. */
	if (review->pid) {
		send_cue(review->socket_fd, command_began);
		if (await(review, mark))
			return;
	}
	if (start(review, plan, command_began, &err) == 0)
		await(review, mark);
	else
		report("%s", err.text);
}

void last_review_dismiss(struct last_review *review)
{
	if (!review->pid)
		return;
	/* One that is still starting writes to the state, and may have something to report. */
	shutdown(review->socket_fd, SHUT_WR);
	await(review, NULL);
}
