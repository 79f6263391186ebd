/* `systems add`. It works in a scratch directory, and the system gets its name by one rename. */
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>

#include "base/output.h"
#include "base/path.h"
#include "base/process.h"
#include "base/status.h"
#include "host/record.h"
#include "host/systems.h"
#include "profiles/load/value.h"
#include "systems/disarm.h"
#include "systems/results.h"
#include "systems/scratch.h"
#include "systems/sources.h"
#include "systems/verbs.h"

#define USUAL_SIZE_LIMIT "16G"

static int refuse_taken(const char *name)
{
	report("there is a system %s already; take another name, or run remand systems remove %s",
	       name, name);
	return STATUS_REFUSED;
}

/* The source is printed and stored. The @ of a digest comes after every slash. */
static int check_no_login(const char *source, struct error *err)
{
	const char *authority = strstr(source, "://");
	const char *at = authority ? strchr(authority, '@') : NULL;

	if (at && (strchr(at, '/') || !starts_with(at, "@sha")))
		return error_set(err, 0,
				 "a source cannot hold a login; for a registry, run skopeo login");
	return 0;
}

static int disarm_output(struct error *err)
{
	return root_disarm(STEP_ROOT, err);
}

static int fetch(struct addition *addition, const char *source, struct error *err)
{
	int status = starts_with(source, REGISTRY_PREFIX) ? source_pull(addition, source, err)
		     : source_is_suite(source)            ? source_bootstrap(addition, source, err)
							  : source_read_file(addition, source, err);
	const struct add_step disarm = { .job = disarm_output, .keeps_output = true };

	if (status < 0 || step_run(addition, &disarm, err) < 0)
		return error_context(err, "%s", source);
	return 0;
}

static int publish(const struct addition *addition, const char *name, const char *source,
		   struct error *err)
{
	const char *directory = pool_keep(path_join(addition->scratch, name));
	struct strings environment = variables_with_path(addition->environment);
	SystemRecord record = SYSTEM_RECORD__INIT;

	record.format = RECORD_FORMAT;
	record.id = (char *)random_name();
	record.source = (char *)source;
	record.environment = (char **)environment.items;
	record.n_environment = environment.count;
	record.size = addition->size.bytes;
	record.added = time(NULL);
	if (record_write(directory, SYSTEM_RECORD, &record.base, MUST_SURVIVE_POWER_CUT, err) < 0)
		return -1;

	AUTO_FD int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* With the sync, a power cut cannot leave a system whose files are empty. */
	if (renameat(AT_FDCWD, pool_keep(path_join(addition->output, "root")), fd, SYSTEM_ROOT) <
		    0 ||
	    create_file(fd, SYSTEM_LOCK, 0600, "") < 0 || syncfs(fd) < 0 ||
	    renameat2(AT_FDCWD, directory, AT_FDCWD, system_directory(addition->places, name),
		      RENAME_NOREPLACE) < 0)
		return errno == EEXIST ? refuse_taken(name)
				       : error_set(err, errno, "store the system %s", name);
	say_line(PLAIN, "Added the system %s, which takes %s. To use it: remand run --system %s",
		 name, size_for_people(record.size), name);
	return STATUS_DONE;
}

static int add_in_scratch(struct addition *addition, const char *name, const char *source,
			  struct error *err)
{
	AUTO_FD int lock_fd = scratch_make(addition->places, &addition->scratch, err);

	if (lock_fd < 0 || fetch(addition, source, err) < 0)
		return -1;
	return publish(addition, name, source, err);
}

/* Those that the caller has not chosen to ignore. */
static sigset_t interrupts(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	ARRAY_FOR_EACH (number, numbers)
		if (sigaction(*number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&set, *number);
	return set;
}

int systems_add(const struct invocation *invocation, const struct places *places, struct error *err)
{
	const char *name = invocation->request.command.items[1];
	const char *source = invocation->request.command.items[2];
	const Size *limit = value_read(&size__descriptor, invocation->max_size ?: USUAL_SIZE_LIMIT,
				       origin_new("--max-size", 0, 0), err);

	if (!limit || system_check_name(name, err) < 0 || check_no_login(source, err) < 0)
		return -1;
	if (access(system_directory(places, name), F_OK) == 0)
		return refuse_taken(name);

	struct project project = { 0 };

	if (project_find(places, invocation->request.project, &project, err) < 0 &&
	    invocation->request.project)
		return -1;

	sigset_t signals = interrupts();
	AUTO_FD int interrupt_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	struct addition addition = { places,       project.path, NULL,
				     limit->value, interrupt_fd, geteuid() == 0 };
	struct error sweep_err;

	if (interrupt_fd < 0)
		return error_set(err, errno, "watch for signals");
	LIST_FOR_EACH (given, &invocation->allowed)
		if (grants_add(&addition.grants, *given, err) < 0)
			return -1;

	/* A signal that comes stays pending, and takes effect once nothing is left behind. */
	sigprocmask(SIG_BLOCK, &signals, NULL);

	int status = add_in_scratch(&addition, name, source, err);

	if (scratch_sweep(places, &sweep_err) < 0)
		report("%s", sweep_err.text);
	fflush(stdout);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	return status;
}
