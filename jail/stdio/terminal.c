#include "jail/stdio/terminal.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "jail/stdio/pty_modes.h"

/* A shell's `fg` sends no signal to a job that is running. */
#define FOREGROUND_CHECK_MS 100
/* Another reader in the pipeline, such as a password prompt, gets this long to take a line. */
#define LINE_GRACE_MS 50

void terminal_find(struct terminal *terminal)
{
	struct stat first = { 0 }, status;

	*terminal = (struct terminal){ .fd = -1, .master = -1 };

	/* The outputs first, since `fd` is written to. */
	for (int turn = 1; turn <= 3; turn++) {
		int fd = turn % 3;

		if (!isatty(fd) || fstat(fd, &status) < 0)
			continue;
		if (terminal->fd < 0) {
			terminal->fd = fd;
			first = status;
		}
		/* One may have been opened as /dev/tty. */
		terminal->is_stream[fd] =
			status.st_rdev == first.st_rdev ||
			(tcgetsid(fd) > 0 && tcgetsid(fd) == tcgetsid(terminal->fd));
	}
}

static bool is_interactive(const struct terminal *terminal)
{
	return terminal->is_stream[STDIN_FILENO] && terminal->is_stream[STDOUT_FILENO];
}

/* No job control applies to a terminal that is not our controlling one. */
static bool in_foreground(const struct terminal *terminal)
{
	pid_t group = tcgetpgrp(terminal->fd);

	return group < 0 || group == getpgrp();
}

void terminal_copy_size(const struct terminal *terminal)
{
	struct winsize size;

	if (terminal->master >= 0 && ioctl(terminal->fd, TIOCGWINSZ, &size) == 0)
		ioctl(terminal->master, TIOCSWINSZ, &size);
}

void terminal_connect(struct terminal *terminal, int master)
{
	/* Otherwise the modes that it has now may be a pager's, or those of the shell's prompt. */
	bool modes_are_ours = is_interactive(terminal) && in_foreground(terminal);

	terminal->master = master;
	terminal->output = relay_new(master, terminal->fd);
	terminal->filter = terminal_filter_new(terminal->output, terminal->may_write_clipboard);
	terminal->input =
		relay_new(terminal->is_stream[STDIN_FILENO] ? STDIN_FILENO : terminal->fd, master);
	/* Unless it is interactive, the caller's terminal has shown each line already. */
	pty_copy_modes(modes_are_ours ? terminal->fd : master, master, is_interactive(terminal));
	terminal_copy_size(terminal);
}

/* Takes a line from a terminal in canonical mode, where Ctrl-D arrives as a line without an end. */
static void take_line(struct terminal *terminal)
{
	struct relay *input = terminal->input;
	struct pollfd waiting = { input->from, POLLIN };
	char end_of_file;

	if (relay_backlog(input) || poll(&waiting, 1, 0) != 1 || waiting.revents != POLLIN ||
	    pty_end_of_file(terminal->master, &end_of_file) < 0)
		return;

	ssize_t count = read(input->from, input->buffer, RELAY_BUFFER_SIZE - 1);

	input->start = 0;
	input->end = count > 0 ? count : 0;
	if (count == 0 || (count > 0 && input->buffer[count - 1] != '\n'))
		input->buffer[input->end++] = end_of_file;
}

static void go_raw(struct terminal *terminal)
{
	if (tcgetattr(terminal->fd, &terminal->saved) < 0)
		return;

	struct termios raw = terminal->saved;

	/* The change of mode would turn a Ctrl-D that was typed ahead into a NUL. */
	if (raw.c_lflag & ICANON)
		for (int lines = 0; lines < 64; lines++) {
			take_line(terminal);
			if (!relay_backlog(terminal->input))
				break;
			relay_step(terminal->input);
		}
	cfmakeraw(&raw);
	terminal->is_raw = tcsetattr(terminal->fd, TCSANOW, &raw) == 0;
	terminal_copy_size(terminal);
}

void terminal_restore(struct terminal *terminal)
{
	if (terminal->is_raw && in_foreground(terminal))
		tcsetattr(terminal->fd, TCSANOW, &terminal->saved);
	terminal->is_raw = false;
	if (terminal->filter) {
		struct termios modes;

		terminal->filter->drops_cr = tcgetattr(terminal->fd, &modes) == 0 &&
					     (modes.c_oflag & OPOST) && (modes.c_oflag & ONLCR);
	}
}

void terminal_release(struct terminal *terminal)
{
	relay_drain(terminal->output);
	terminal_filter_give_title_back(terminal->filter, terminal->fd);
	terminal_restore(terminal);
}

static bool is_canonical(int fd)
{
	struct termios modes;

	return tcgetattr(fd, &modes) == 0 && (modes.c_lflag & ICANON);
}

/*
 * A terminal that is not in canonical mode is in use by a program that reads keys. If the caller's
 * is, they are not ours. If the jail's is, a pager there could not be left without them.
 */
static bool lines_are_for_jail(const struct terminal *terminal)
{
	return is_canonical(terminal->fd) &&
	       (terminal->is_stream[STDIN_FILENO] || pty_reads_keys(terminal->master));
}

int terminal_prepare(struct terminal *terminal, struct pollfd interests[2])
{
	bool may_read = terminal->input && terminal->input->from >= 0 && in_foreground(terminal);

	if (may_read && is_interactive(terminal) && !terminal->is_raw)
		go_raw(terminal);
	if (!may_read || !terminal->is_raw)
		terminal_restore(terminal);
	else
		terminal->filter->drops_cr = false;

	interests[0] = relay_interest(terminal->output);
	interests[1] = relay_interest(terminal->input);
	if (!terminal->input || terminal->is_raw || relay_backlog(terminal->input))
		return -1;

	if (may_read && lines_are_for_jail(terminal)) {
		int64_t remaining = terminal->claim_line_at - monotonic_ms();

		if (!terminal->claim_line_at)
			return -1;
		if (remaining <= 0) {
			terminal->claim_line_at = 0;
			take_line(terminal);
			interests[1] = relay_interest(terminal->input);
			return -1;
		}
		interests[1].fd = -1;
		return remaining;
	}
	terminal->claim_line_at = 0;
	interests[1].fd = -1;
	return FOREGROUND_CHECK_MS;
}

static void pass_keys(struct terminal *terminal)
{
	struct relay *input = terminal->input;

	relay_step(input);
	terminal->got_keys |= input->end > 0;
	terminal_filter_tell(terminal->filter, TERMINAL_REQUEST__KIND__NOTE_KEY);
	if (terminal->is_raw && input->end)
		terminal->last_key_interrupts =
			(cc_t)input->buffer[input->end - 1] == terminal->saved.c_cc[VINTR];
}

static void serve_input(struct terminal *terminal, short events)
{
	if (terminal->is_raw || relay_backlog(terminal->input))
		pass_keys(terminal);
	else if (events == POLLIN)
		terminal->claim_line_at = monotonic_ms() + LINE_GRACE_MS;
	else
		relay_end(terminal->input);
}

void terminal_serve(struct terminal *terminal, const struct pollfd interests[2])
{
	if (interests[0].revents)
		relay_step(terminal->output);
	if (interests[1].revents)
		serve_input(terminal, interests[1].revents);

	/* The caller's terminal or its filter is gone. Closing the master hangs up the jail's. */
	if (terminal->master >= 0 &&
	    (terminal->output->to < 0 || (terminal->input && terminal->input->from < 0))) {
		relay_end(terminal->output);
		terminal->input = NULL;
		fd_close(&terminal->master);
	}
}
