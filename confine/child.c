#include "confine/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"

#define LONGEST_ANSWER (1 << 30)

int child_begin(const struct confinement *confinement, int fd, struct error *err)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return error_set(err, errno, "tie a process to its parent");
	if (!confinement)
		return 0;
	/* The caller's descriptors lead to the terminal, the jail and remand's other processes. */
	if (close_range(0, fd - 1, 0) < 0 || close_range(fd + 1, ~0U, 0) < 0)
		return error_set(err, errno, "close the caller's descriptors");
	/* The variables hold the caller's keys, and a jail or an agent may see the answer. */
	if (!confinement->keeps_environment)
		for (char **variable = environ; *variable; variable++)
			explicit_bzero(*variable, strlen(*variable));
	return confine_self(confinement, err);
}

/* Writes either the answer or the error to `fd`, and the exit status tells which. */
static int be_child(const struct confinement *confinement, child_job *job, const void *context,
		    int fd)
{
	struct bytes answer = { 0 };
	FILE *stream = must_have(open_memstream(&answer.data, &answer.size));
	struct error err = { 0 };

	if (child_begin(confinement, fd, &err) < 0 || job(context, stream, &err) < 0) {
		write_all(fd, &err, sizeof(err));
		return STATUS_ERROR;
	}
	return fclose(stream) || write_all(fd, answer.data, answer.size) < 0 ? STATUS_REMAND_FAILED
									     : STATUS_DONE;
}

int confine_child(const struct confinement *confinement, child_job *job, const void *context,
		  struct bytes *answer, struct error *err)
{
	AUTO(bytes_free) struct bytes output = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "make a pipe");

	pid_t pid = fork();

	if (pid == 0)
		_exit(be_child(confinement, job, context, ends[1]));
	fd_close(&ends[1]);

	int failure = pid < 0 || read_all(ends[0], LONGEST_ANSWER, &output) < 0 ? errno : 0;

	fd_close(&ends[0]);

	int status = pid < 0 ? -1 : process_wait(pid);

	if (failure)
		return error_set(err, failure, "run a process");
	if (status == STATUS_ERROR && output.size == sizeof(*err)) {
		memcpy(err, output.data, sizeof(*err));
		err->text[sizeof(err->text) - 1] = '\0';
		return -1;
	}
	if (status != STATUS_DONE)
		return error_set(err, 0, "a process of remand's ended with status %d", status);
	if (answer) {
		*answer = (struct bytes){ pool_keep(output.data), output.size };
		output.data = NULL;
	}
	return 0;
}

/* Root keeps the capability to read another user's files, as far as the rule allows those. */
struct confinement confinement_to_read(struct strings readable, enum call_filter calls)
{
	struct file_rule *files = pool_alloc(2 * sizeof(*files));

	*files = (struct file_rule){ MAY_READ, .if_present = readable };
	return (struct confinement){ files, .capabilities = CAPABILITY(CAP_DAC_READ_SEARCH), calls,
				     .is_optional = true };
}

int confine_reading_child(struct strings readable, child_job *job, const void *context,
			  struct bytes *answer, struct error *err)
{
	struct confinement confinement = confinement_to_read(readable, CALLS_OF_READER);

	return confine_child(&confinement, job, context, answer, err);
}

int confine_to_reading(struct strings readable, enum call_filter calls, struct error *err)
{
	struct confinement confinement = confinement_to_read(readable, calls);

	return confine_self(&confinement, err);
}

void answer_add(FILE *answer, const char *text)
{
	fwrite(text, 1, strlen(text) + 1, answer);
}

struct strings answer_strings(const struct bytes *answer)
{
	struct strings list = { 0 };

	for (size_t at = 0; at < answer->size; at += strlen(answer->data + at) + 1)
		POOL_ADD(&list, answer->data + at);
	return list;
}
