/* Finds and starts other programs, and waits for them. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/files.h"

/* Where remand looks for the host's programs. The caller's PATH may lead into a project. */
#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* The first executable file `name` in the directories of `search_path`, in the pool; or NULL. */
const char *program_find(const char *name, const char *search_path);

struct spawn {
	const char *const *argv;  /* argv[0] is the program's path */
	char *const *environment; /* NULL: the caller's */
	const int *fds; /* become 0, 1, 2 and so on; -1 is /dev/null. The child has no others */
	int fd_count;
	bool own_session;
};

pid_t process_spawn(const struct spawn *spawn, struct error *err);

/* In a child: has it killed when `parent` ends, and ends it now if that is past. */
void process_end_with(pid_t parent);

/* Runs `job` in a new process with more `clone_flags`. Returns its pid; or -1, with errno. */
pid_t process_fork(int (*job)(void *), void *argument, int clone_flags);
/*
 * The same, but as after vfork, the job works in the caller's memory and on its stack. So the
 * caller must have no signal handler, and this returns once the job has ended or called exec.
 */
pid_t process_vfork(int (*job)(void *), void *argument, int clone_flags);

/* Both give the exit status as a shell would: 128+N after signal N. */
int shell_status(int wait_status);
int process_wait(pid_t pid);
/* Of a child. */
bool process_is_stopped(pid_t pid);

/*
 * Runs a program to its end on `input`, which may be NULL, and returns its exit status. When that
 * is not 0, `err` holds what the program wrote on stderr.
 */
int process_capture(const char *const *argv, char *const *environment, const struct bytes *input,
		    struct bytes *output, struct error *err);

struct capture {
	const char *const *argv;
	char *const *environment;
	const struct bytes *input;
	int input_fd, output_fd; /* in the place of the bytes, unless 0 */
	/* May be NULL. Runs in a process of its own, whose walls the program inherits. */
	int (*confine)(const void *context, struct error *err);
	const void *context;
	bool needs_no_fifo; /* so it is killed if it waits for one; see stall.h */
};

/* process_capture, with more to choose. */
int process_run(const struct capture *capture, struct bytes *output, struct error *err);

struct captured {
	struct capture capture;
	pid_t pid;
	int output_fd, errors_fd;
};

/* The two halves of process_run, between which the caller can do other work. */
int process_begin(const struct capture *capture, struct captured *process, struct error *err);
int process_finish(struct captured *process, struct bytes *output, struct error *err);

int pidfd_for(pid_t pid);
int pidfd_kill(int pidfd);

int64_t monotonic_ms(void);

/* As far as the hard limit allows. */
void descriptors_raise_limit(void);
