/* The verb doctor: tries each wall in a child, since no version number tells what is allowed. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "base/output.h"
#include "base/process.h"
#include "base/status.h"
#include "cgroups/cgroup.h"
#include "host/git.h"
#include "host/git_program.h"
#include "host/helper.h"
#include "host/namespace.h"
#include "inspect/inspect.h"
#include "jail/traps/arguments.h"
#include "jail/walls/filters.h"
#include "jail/walls/rootfs.h"
#include "landlock/ruleset.h"
#include "overlay/mount.h"
#include "systems/tools.h"

struct probe_input {
	struct places places;
	const char *project; /* or NULL */
	const char *scratch; /* a directory in the state */
	struct cgroup_limits limits;
	const char *name; /* of the check */
};

/* A probe leaves in `finding` what it found, whether it failed or not. */
typedef int probe_function(const struct probe_input *input, struct error *finding);

static int found(struct error *finding, const char *text)
{
	error_fill(finding, 0, "%s", text);
	return 0;
}

static int probe_helpers(const struct probe_input *input, struct error *finding)
{
	static const char *const helpers[] = {
		"remand-agent",   "remand-exchange", "remand-ns",      "remand-gateway",
		"remand-init",    "remand-keeper",   "remand-login",   "remand-review",
		"remand-scope",   "remand-worker",   "remand-open",    "remand-callback",
		"remand-systems", "remand-gvisor",   "remand-settings"
	};

	(void)input;
	ARRAY_FOR_EACH (helper, helpers)
		if (!helper_find(*helper, finding))
			return -1;
	return found(finding, "all are installed");
}

/* AppArmor can let a namespace be made and then refuse its first mount, so this builds a root. */
static int probe_namespaces(const struct probe_input *input, struct error *finding)
{
	struct mount mounts[] = { { MOUNT_SCAFFOLD, "/", .is_directory = true },
				  { MOUNT_PROC, "/proc", .is_directory = true,
				    .makes_mount_point = true } };
	struct plan plan = { .mounts = { .items = mounts, .count = ARRAY_LENGTH(mounts) } };
	struct acquired acquired = acquired_new(&plan);

	(void)input;
	if (namespaces_create(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC |
				      CLONE_NEWUTS | CLONE_NEWCGROUP,
			      finding) < 0 ||
	    loopback_raise(finding) < 0)
		return -1;

	pid_t init = fork();

	if (init == 0)
		_exit(rootfs_enter(&acquired, finding) < 0);
	if (init < 0)
		return error_set(finding, errno, "start a process in a pid namespace");
	return process_wait(init)
		       ? -1
		       : found(finding,
			       "all seven kinds can be made, with a root and a /proc of their own");
}

static int probe_landlock(const struct probe_input *input, struct error *finding)
{
	AUTO(ruleset_close) struct ruleset ruleset = { -1 };
	int abi = landlock_check_for_jail(finding);

	(void)input;
	if (abi < 0 || ruleset_create(&ruleset, finding) < 0 ||
	    ruleset_enforce(&ruleset, finding) < 0)
		return -1;
	error_fill(finding, 0, "ABI %d", abi);
	for (const struct landlock_feature *feature = landlock_features; feature->abi; feature++)
		if (feature->abi > abi)
			error_append(finding, "before Linux %s, %s", feature->linux_version,
				     feature->without);
	return 0;
}

static int probe_seccomp(const struct probe_input *input, struct error *finding)
{
	(void)input;
	if (filters_install(&(struct filters){ stock_allowlist }, NULL, finding) < 0)
		return -1;
	return found(finding, "the stock filter installs");
}

/* As the launcher does with a program whose connect was trapped. */
static int reach_into(pid_t jail, struct error *finding)
{
	AUTO_FD int pidfd = pidfd_for(jail);
	AUTO_FD int borrowed_fd = syscall(SYS_pidfd_getfd, pidfd, STDIN_FILENO, 0);
	char byte = 0;

	if (borrowed_fd >= 0 &&
	    trap_read(&(struct seccomp_notif){ .pid = jail }, (uintptr_t)&byte, &byte, 1) == 1)
		return 0;
	error_fill(finding, errno, "take over a jail's connection");
	return error_cure(finding,
			  "remand needs pidfd_getfd and process_vm_readv, which a container may "
			  "filter out and which kernel.yama.ptrace_scope=3 forbids");
}

static int probe_network(const struct probe_input *input, struct error *finding)
{
	const struct filters filters = { stock_allowlist, .needs_traps = true,
					 .guard_options = ANY_TRAP };
	pid_t jail = fork();
	int status;

	(void)input;
	if (jail == 0)
		_exit(namespaces_create(0, finding) < 0 ||
		      filters_install(&filters, &(int){ -1 }, finding) < 0 ||
		      kill(getpid(), SIGSTOP) < 0);
	if (jail < 0 || waitpid(jail, &status, WUNTRACED) < 0)
		return error_set(finding, errno, "start a process");
	if (!WIFSTOPPED(status))
		return -1;

	int reached = reach_into(jail, finding);

	kill(jail, SIGKILL);
	process_wait(jail);
	return reached < 0 ? -1
			   : found(finding, "remand can pass a jail's connections to its gateway");
}

static int probe_overlay(const struct probe_input *input, struct error *finding)
{
	const char *lower = input->project ?: pool_printf("%s/lower", input->scratch);
	const char *place = pool_printf("%s/draft", input->scratch);
	int lower_fd, place_fd;

	if (namespaces_create(CLONE_NEWNS, finding) < 0 ||
	    (lower_fd = make_directories(AT_FDCWD, lower, finding)) < 0 ||
	    (place_fd = make_directories(AT_FDCWD, place, finding)) < 0)
		return -1;
	if (overlay_mount(place_fd, &lower_fd, 1, MUST_SURVIVE_POWER_CUT, finding) >= 0)
		return found(finding, input->project ? pool_printf("a draft mounts over %s", lower)
						     : "a draft mounts");
	if (finding->code != EPERM)
		error_append(finding, "%s", why_no_overlay(lower, input->places.state.path));
	return -1;
}

static int probe_limit(const struct probe_input *input, struct error *finding)
{
	struct cgroup *cgroup;

	if (cgroup_create(&input->limits, &cgroup, finding) < 0)
		return -1;
	cgroup_destroy(cgroup);
	return found(finding, "it can be enforced");
}

static int probe_git(const struct probe_input *input, struct error *finding)
{
	git_program_choose(&input->places, input->project);
	if (git_is_installed())
		return found(finding, git_program.path);
	return error_set(finding, 0, GIT_IS_MISSING "; a project with a repository needs it");
}

static int probe_system_tool(const struct probe_input *input, struct error *finding)
{
	const char *path = system_tool_find(input->name, finding);

	return path ? found(finding, path) : -1;
}

/* Starts a whole jail, with no grant, and with a state of its own that goes with the scratch. */
static int probe_gvisor(const struct probe_input *input, struct error *finding)
{
	const char *launcher = launcher_find(finding);
	const char *runsc = launcher ? runsc_find(&input->places, input->project, finding) : NULL;
	const char *profile = pool_printf("%s/gvisor.yaml", input->scratch);
	const char *const argv[] = { launcher, "exec", "-q", "-p", profile, "true", NULL };
	AUTO_FD int scratch_fd = runsc ? make_directories(AT_FDCWD, input->scratch, finding) : -1;
	AUTO(bytes_free) struct bytes output = { 0 };

	if (scratch_fd < 0)
		return -1;
	if (create_file(AT_FDCWD, profile, 0600,
			"{extends: [], isolation: gvisor, workspace: none, home: fresh, "
			"limits: {time: 1m}}") < 0 ||
	    symlinkat(runsc, scratch_fd, "runsc") < 0 || chdir("/") < 0)
		return error_set(finding, errno, "fill %s", input->scratch);
	setenv("PATH", pool_printf("%s:" SYSTEM_PATH, input->scratch), true);
	setenv("XDG_STATE_HOME", input->scratch, true);
	if (process_capture(argv, NULL, NULL, &output, finding) == 0)
		return found(finding, pool_printf("%s runs a command", runsc));
	if (starts_with(finding->text, "remand: "))
		found(finding, pool_printf("%s", finding->text + strlen("remand: ")));
	return -1;
}

enum need {
	FOR_SOME_OPTIONS,
	FOR_AGENTS, /* and any other jail with a network grant */
	FOR_EVERY_JAIL,
};

static const char *const verdicts[] = {
	[FOR_SOME_OPTIONS] = "Jails can run here.",
	[FOR_AGENTS] =
		"No jail with a network, such as an agent's, will work until what failed is cured.",
	[FOR_EVERY_JAIL] = "No jail will start until what failed is cured.",
};

static const struct check {
	const char *name;
	probe_function *probe;
	enum need need;
	struct cgroup_limits limits;
} checks[] = {
	{ "helpers", probe_helpers, FOR_EVERY_JAIL },
	{ "namespaces", probe_namespaces, FOR_EVERY_JAIL },
	{ "landlock", probe_landlock, FOR_EVERY_JAIL },
	{ "seccomp", probe_seccomp, FOR_EVERY_JAIL },
	{ "overlay", probe_overlay, FOR_EVERY_JAIL },
	{ "network", probe_network, FOR_AGENTS },
	{ "cgroup-memory", probe_limit, FOR_SOME_OPTIONS, { .memory_bytes = 1 << 30 } },
	{ "cgroup-cpus", probe_limit, FOR_SOME_OPTIONS, { .cpus = 1 } },
	{ "cgroup-pids", probe_limit, FOR_SOME_OPTIONS, { .pids = 100 } },
	{ "git", probe_git, FOR_SOME_OPTIONS },
	{ "skopeo", probe_system_tool, FOR_SOME_OPTIONS },
	{ "umoci", probe_system_tool, FOR_SOME_OPTIONS },
	{ "mmdebstrap", probe_system_tool, FOR_SOME_OPTIONS },
	{ "gvisor", probe_gvisor, FOR_SOME_OPTIONS },
};

/* `finding` must be memory that is shared with the child. */
static bool passes(const struct check *check, struct probe_input input, struct error *finding)
{
	error_fill(finding, 0, "the probe did not finish");
	input.limits = check->limits;
	input.name = check->name;

	pid_t child = fork();

	if (child == 0)
		_exit(check->probe(&input, finding) < 0);
	return child > 0 && process_wait(child) == 0;
}

static int run_checks(const struct probe_input *input, bool as_json, struct error *finding)
{
	json_t *results = json_array();
	enum need unmet = FOR_SOME_OPTIONS;

	ARRAY_FOR_EACH (check, checks) {
		bool ok = passes(check, *input, finding);
		bool is_required = check->need != FOR_SOME_OPTIONS;

		if (!ok && check->need > unmet)
			unmet = check->need;
		json_array_append_new(results,
				      json_pack("{s:s, s:b, s:b, s:o}", "name", check->name, "ok",
						ok, "required", is_required, "detail",
						json_text(finding->text)));
		if (as_json)
			continue;
		if (ok)
			say(GREEN, "ok      ");
		else
			say(is_required ? RED : YELLOW, is_required ? "FAILED  " : "missing ");
		say_line(PLAIN, "%-15s%s", check->name, finding->text);
	}
	bool can_run = unmet == FOR_SOME_OPTIONS;

	if (as_json)
		json_print(json_pack("{s:b, s:O}", "ok", can_run, "checks", results));
	else
		say_line(BOLD, "%s", verdicts[unmet]);
	json_decref(results);
	return can_run ? STATUS_DONE : STATUS_REFUSED;
}

int doctor(const struct invocation *invocation, struct error *err)
{
	struct error *finding = mmap(NULL, sizeof(*finding), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct project project = { 0 };
	struct probe_input input = { 0 };

	if (finding == MAP_FAILED)
		return error_set(err, errno, "share memory with the probes");
	if (places_find(&input.places, err) < 0 ||
	    (project_find(&input.places, invocation->request.project, &project, err) < 0 &&
	     invocation->request.project))
		return -1;
	input.project = project.path;
	input.scratch = pool_printf("%s/doctor-%d", input.places.state.path, getpid());

	int status = run_checks(&input, invocation->json, finding);

	/* If the state could not be written, the overlay's probe has said so. */
	remove_tree(AT_FDCWD, input.scratch, err);
	return status;
}
