#include "jail/init/tracer.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "jail/init/follow.h"
#include "jail/init/parking.h"
#include "jail/init/ptrace.h"
#include "jail/init/traced_calls.h"
#include "jail/protocol/submit.h"

#define OPTIONS                                                                                    \
	(PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |  \
	 PTRACE_O_TRACESYSGOOD)
/* In the place of a signal's number, for the stop at the end of a call. */
#define END_OF_CALL (SIGTRAP | 0x80)
#define OF_THIS_THREAD (__WALL | __WNOTHREAD)
#define NO_NEWS (-1)

/* A process whose calls have come after another's this often is working beside that one. */
#define TURNS_BEFORE_MOVE 3
#define CALLS_BETWEEN_FOLLOWS 64
/* They count against the jail's limit on processes. */
#define MOST_THREADS 128
/* The default follows `ulimit -s`, which may be more than can be mapped. */
#define STACK_SIZE (512 << 10)
#define WAITS_BETWEEN_ROUNDS 32

struct tracer {
	const InitRequest__Trace *trace;
	int control_fd;
	pid_t command;
	atomic_int news;        /* a wait status of the command's that a thread has taken */
	atomic_bool is_held_up; /* tracer_reap could not see past a stop */
	atomic_uint thread_count;
	struct traced_calls calls;
};

struct tracee {
	struct caller caller;
	uint64_t turns, calls;
};

/* It traces `first` and what that starts, and ends with the last of them. */
struct thread {
	struct tracer *tracer;
	pid_t first;
	pid_t last_caller;
	struct parked parked;
	sem_t is_detached; /* posted once `first` is parked */
	struct tracee tracees[64];
};

struct stop {
	pid_t pid;
	int status;
};

static void *take_over(void *argument);

/* The thread frees `*thread`. Returns an errno or 0. */
static int thread_start(struct tracer *tracer, pid_t first, void *(*job)(void *),
			struct thread **thread)
{
	pthread_attr_t attributes;
	pthread_t id;

	*thread = xzalloc(sizeof(**thread));
	(*thread)->tracer = tracer;
	(*thread)->first = first;
	sem_init(&(*thread)->is_detached, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	int failure = pthread_create(&id, &attributes, job, *thread);

	pthread_attr_destroy(&attributes);
	if (failure) {
		free(*thread);
		return failure;
	}
	tracer->thread_count++;
	return pthread_detach(id);
}

static void *thread_end(struct thread *thread)
{
	ARRAY_FOR_EACH (tracee, thread->tracees)
		free(tracee->caller.directory);
	thread->tracer->thread_count--;
	free(thread);
	return NULL;
}

static struct tracee *tracee_of(struct thread *thread, pid_t pid)
{
	struct tracee *tracee = &thread->tracees[pid % ARRAY_LENGTH(thread->tracees)];

	if (tracee->caller.pid != pid) {
		free(tracee->caller.directory);
		*tracee = (struct tracee){ .caller.pid = pid };
	}
	return tracee;
}

/* Returns whether the process, which the filter has stopped, is now another thread's. */
static bool move_to_own_thread(struct tracer *tracer, pid_t pid)
{
	struct thread *thread;

	if (!tracer->trace->may_use_threads || tracer->thread_count >= MOST_THREADS ||
	    !may_park(pid) || thread_start(tracer, pid, take_over, &thread) != 0)
		return false;
	/* These fail only if it has been killed. It then stays ours, and cannot be seized. */
	if (park(pid, &thread->parked) == 0)
		trace_request(PTRACE_DETACH, pid, 0, 0);
	sem_post(&thread->is_detached);
	return true;
}

static void take_call(struct thread *thread, pid_t pid)
{
	struct tracee *tracee = tracee_of(thread, pid);
	bool is_new_turn = pid != thread->last_caller;

	thread->last_caller = pid;
	if (is_new_turn && ++tracee->turns == TURNS_BEFORE_MOVE && pid != thread->first &&
	    move_to_own_thread(thread->tracer, pid))
		return;
	/* To follow several processes in turn would only cost time. */
	if (tracee->turns < TURNS_BEFORE_MOVE && tracee->calls++ % CALLS_BETWEEN_FOLLOWS == 0)
		follow_to_core(pid);

	bool changes_directory = traced_call_take(&thread->tracer->calls, &tracee->caller);

	trace_request(changes_directory ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0, 0);
}

static void wake_main_thread(void)
{
	kill(getpid(), SIGCHLD);
}

static void take_stop(struct thread *thread, struct stop stop)
{
	struct tracer *tracer = thread->tracer;
	int event = stop.status >> 16, signal = WSTOPSIG(stop.status);
	/* Job control has stopped it, and is to resume it too. */
	bool is_suspended = event == PTRACE_EVENT_STOP && signal != SIGTRAP;

	if (tracer->is_held_up && atomic_exchange(&tracer->is_held_up, false))
		wake_main_thread();
	if (event == PTRACE_EVENT_SECCOMP) {
		take_call(thread, stop.pid);
		return;
	}
	tracer->calls.era++;
	if (is_suspended)
		trace_request(PTRACE_LISTEN, stop.pid, 0, 0);
	else if (WIFSTOPPED(stop.status))
		trace_request(PTRACE_CONT, stop.pid, 0,
			      event || signal == END_OF_CALL ? 0 : signal);
	if (stop.pid == tracer->command && (is_suspended || !WIFSTOPPED(stop.status))) {
		tracer->news = stop.status;
		wake_main_thread();
	}
}

static bool wait_for(struct stop *stop, int options)
{
	do
		stop->pid = waitpid(-1, &stop->status, options | OF_THIS_THREAD);
	while (stop->pid < 0 && errno == EINTR);
	return stop->pid > 0;
}

/* waitpid always prefers the same processes, so a few busy ones could starve the others. */
static void take_round_of_stops(struct thread *thread)
{
	LIST_OF(struct stop) stops = { 0 };

	for (struct stop stop; wait_for(&stop, WNOHANG);)
		LIST_ADD(&stops, stop);
	LIST_FOR_EACH (stop, &stops)
		take_stop(thread, *stop);
	LIST_FREE(&stops);
}

static void *serve(struct thread *thread)
{
	struct stop stop;

	for (unsigned waits = 1; wait_for(&stop, 0); waits++) {
		take_stop(thread, stop);
		if (waits % WAITS_BETWEEN_ROUNDS == 0)
			take_round_of_stops(thread);
	}
	return thread_end(thread);
}

static void *take_over(void *argument)
{
	struct thread *thread = argument;
	struct stop stop;

	while (sem_wait(&thread->is_detached) < 0)
		continue;
	/* If it is not dead already, it would sleep for ever. */
	if (trace_request(PTRACE_SEIZE, thread->first, 0, OPTIONS) < 0) {
		kill(thread->first, SIGKILL);
		return thread_end(thread);
	}
	trace_request(PTRACE_INTERRUPT, thread->first, 0, 0);
	if (wait_for(&stop, 0)) {
		unpark(thread->first, &thread->parked);
		take_stop(thread, stop);
	}
	return serve(thread);
}

static void answer(pid_t pid, int failure)
{
	sigqueue(pid, SIGNAL_TO_TRACE, (union sigval){ failure });
}

static void *adopt(void *argument)
{
	struct thread *thread = argument;

	answer(thread->first,
	       trace_request(PTRACE_SEIZE, thread->first, 0, OPTIONS) < 0 ? errno : 0);
	return serve(thread);
}

void tracer_adopt(struct tracer *tracer, pid_t pid)
{
	struct thread *thread;
	int failure = tracer ? thread_start(tracer, pid, adopt, &thread) : 0;

	if (failure)
		answer(pid, failure);
}

/* For an attached session, whose command is not traced. */
static void hear_of_stops(void)
{
	signal(SIGCHLD, SIG_DFL);
}

pid_t tracer_fork(struct tracer **tracer, const InitRequest__Trace *trace, int control_fd)
{
	*tracer = pool_alloc(sizeof(**tracer));
	(*tracer)->trace = trace;
	(*tracer)->control_fd = control_fd;
	(*tracer)->news = NO_NEWS;
	(*tracer)->calls.misses =
		(struct misses){ STRINGS_IN(trace, shown), PTHREAD_MUTEX_INITIALIZER };

	/* Or each stop would wake the main thread too. */
	if (sigaction(SIGCHLD, &(struct sigaction){ .sa_flags = SA_NOCLDSTOP }, NULL) < 0 ||
	    (errno = pthread_atfork(NULL, NULL, hear_of_stops)))
		return -1;
	return (*tracer)->command = fork();
}

int tracer_submit(const struct tracer *tracer)
{
	InitReport report = INIT_REPORT__INIT;

	if (submit_to_tracer(tracer->trace) == 0)
		return 0;
	report.kind = INIT_REPORT__KIND__FAILED;
	report.text =
		pool_printf("--learn cannot trace the command: %s; it needs ptrace, so run it "
			    "under no other tracer, with kernel.yama.ptrace_scope 1 or less",
			    error_describe(errno));
	channel_send(tracer->control_fd, &report.base, NULL);
	return -1;
}

pid_t tracer_reap(struct tracer *tracer, int *status)
{
	if (!tracer)
		return waitpid(-1, status, WNOHANG | WUNTRACED | __WALL);
	while ((*status = atomic_exchange(&tracer->news, NO_NEWS)) == NO_NEWS) {
		siginfo_t next = { 0 };

		/* First, since a thread may take the stop as soon as we have seen it. */
		tracer->is_held_up = true;

		int result = waitid(P_ALL, 0, &next, WEXITED | WNOHANG | WNOWAIT | OF_THIS_THREAD);

		if (next.si_code == CLD_TRAPPED)
			return 0;
		tracer->is_held_up = false;
		if (!next.si_pid)
			return result;
		/* Its thread may have been quicker. */
		if (waitpid(next.si_pid, status, WNOHANG | OF_THIS_THREAD) > 0)
			return next.si_pid;
	}
	return tracer->command;
}

void tracer_report(struct tracer *tracer, InitReport *report)
{
	if (!tracer)
		return;

	struct bytes packed = misses_pack(&tracer->calls.misses);

	report->has_misses = true;
	report->misses = (ProtobufCBinaryData){ packed.size, (uint8_t *)packed.data };
}
