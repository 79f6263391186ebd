#include "systems/walls.h"

#include <cap-ng.h>
#include <sched.h>

#include "base/path.h"
#include "host/namespace.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/walls/checked_open.h"
#include "jail/walls/filters.h"
#include "jail/walls/isolate.h"
#include "jail/walls/rootfs.h"
#include "landlock/ruleset.h"
#include "seccomp/fake_root.h"
#include "seccomp/load.h"

static const char *const code[] = { "/usr", "/bin", "/sbin", "/lib", "/lib64" };
static const char *const devices[] = { "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero" };

int step_namespaces_create(const struct add_step *step, struct error *err)
{
	int others = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET;

	return step->is_root ? namespaces_create_as(0, 0, others, err)
			     : namespaces_create(others, err);
}

static void add_unless_there(struct mounts *mounts, struct mount new)
{
	LIST_FOR_EACH (mount, mounts)
		if (mount->kind != MOUNT_SCAFFOLD && path_is_within(new.path, mount->path))
			return;
	POOL_ADD(mounts, new);
}

/* At its own place, with the links that lead to it. */
static void add_from_host(struct mounts *mounts, const char *path)
{
	struct resolved real = path_resolve(path);

	if (!real.type)
		return;
	LIST_FOR_EACH (link, &real.links)
		add_unless_there(mounts, (struct mount){ MOUNT_LINK, link->path, link->target });
	add_unless_there(mounts, (struct mount){ MOUNT_HOST, real.path, real.path, ACCESS_READ,
						 S_ISDIR(real.type), true });
}

/* The host's file may be a link that leads out of /etc. */
static void substitute(struct mounts *mounts, const char *path, const char *text)
{
	struct resolved real = path_resolve(path);
	bool is_covered = false;

	if (!S_ISREG(real.type))
		return;
	LIST_FOR_EACH (link, &real.links)
		add_unless_there(mounts, (struct mount){ MOUNT_LINK, link->path, link->target });
	LIST_FOR_EACH (mount, mounts)
		is_covered |= mount->kind == MOUNT_HOST && path_is_within(real.path, mount->path);
	POOL_ADD(mounts, (struct mount){ MOUNT_SUBSTITUTE, real.path, NULL, ACCESS_READ,
					 .makes_mount_point = !is_covered, .text = text });
}

static void add_etc(const struct addition *addition, const struct network_plan *network,
		    struct mounts *mounts)
{
	add_from_host(mounts, "/etc");
	substitute(mounts, "/etc/resolv.conf",
		   pool_printf("nameserver %s\nsearch .\noptions timeout:15\n",
			       address_text(&network->gateway_address).text));
	substitute(mounts, "/etc/hosts",
		   pool_printf("127.0.0.1 localhost\n::1 localhost\n%s",
			       strings_join(&addition->grants.pinned, "")));
}

static int compare_mounts(const void *a, const void *b)
{
	return path_compare(((const struct mount *)a)->path, ((const struct mount *)b)->path);
}

static int enter_root(const struct addition *addition, const struct add_step *step,
		      const struct network_plan *network, struct error *err)
{
	const struct mount own[] = {
		{ MOUNT_SCAFFOLD, "/", .is_directory = true },
		{ MOUNT_PROC, "/proc", NULL, ACCESS_READ, true, true },
		{ MOUNT_TMPFS, "/tmp", NULL, ACCESS_WRITE, true, true },
		{ MOUNT_HOST, STEP_OUTPUT, addition->output, ACCESS_WRITE, true, true },
	};
	struct plan plan = { .mounts = step->inputs };

	ARRAY_FOR_EACH (mount, own)
		POOL_ADD(&plan.mounts, *mount);
	ARRAY_FOR_EACH (path, devices)
		POOL_ADD(&plan.mounts,
			 (struct mount){ MOUNT_DEVICE, *path, *path, ACCESS_WRITE, false, true });
	ARRAY_FOR_EACH (path, code)
		add_from_host(&plan.mounts, *path);
	if (step->has_network)
		add_etc(addition, network, &plan.mounts);
	if (addition->is_by_root)
		covers_add_kernel_secrets(&plan.mounts);
	if (addition->is_by_root && step->has_network)
		covers_add_private(&plan.mounts, path_resolve("/etc").path);
	LIST_SORT(&plan.mounts, compare_mounts);

	struct acquired acquired = acquired_new(&plan);

	return rootfs_enter(&acquired, err) < 0 ? -1 : working_directory_enter(STEP_OUTPUT, err);
}

/*
 * An image has directories that not even their owner may read, and root's programs count on writing
 * any file. The capability reaches only the user's own files, on a mount that is writable.
 */
static int limit_capabilities(const struct add_step *step, struct error *err)
{
	const capng_type_t sets = CAPNG_EFFECTIVE | CAPNG_PERMITTED | CAPNG_BOUNDING_SET;

	capng_clear(CAPNG_SELECT_BOTH);
	capng_update(CAPNG_ADD, sets, CAP_DAC_OVERRIDE);
	if (step->is_root)
		capng_update(CAPNG_ADD, sets, CAP_SYS_CHROOT);

	/* The second keeps the worker from tracing init. */
	if (capng_apply(CAPNG_SELECT_BOTH) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_set(err, errno, "drop capabilities");
	return 0;
}

static int limit_calls(const struct add_step *step, int *listener_fd, struct error *err)
{
	struct filters filters = { stock_allowlist,
				   .guard_options = step->has_network ? TRAP_CONNECTS : 0,
				   .needs_traps = true };
	struct syscall_numbers more = { 0 };

	if (step->is_root && (syscalls_add("chroot", &more, err) < 0 ||
			      filter_compile_allowlist(&more, &filters.allowlist, err) < 0))
		return -1;
	if (filters_install(&filters, listener_fd, err) < 0)
		return -1;
	if (step->is_root && filter_load(fake_root_filter.data, fake_root_filter.size, 0) < 0)
		return error_set(err, errno, "install a seccomp filter");
	return 0;
}

static int open_loopback(const struct network_plan *network, struct channel_fds *fds,
			 struct error *err)
{
	if (loopback_raise(err) < 0 || isolate_name_server(network, fds, err) < 0)
		return -1;
	isolate_taps(network, fds);
	return 0;
}

/* The mounts are the wall around files, and the network namespace has no route. */
int step_walls_raise(const struct addition *addition, const struct add_step *step,
		     const struct network_plan *network, int channel_fd, struct error *err)
{
	/* A worker that kept the listener could answer its own calls. */
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	InitReport ready = INIT_REPORT__INIT;
	int listener_fd = -1;

	if (enter_root(addition, step, network, err) < 0 || ruleset_enforce_scopes(err) < 0 ||
	    (step->has_network && open_loopback(network, &fds, err) < 0) ||
	    limit_capabilities(step, err) < 0 || limit_calls(step, &listener_fd, err) < 0)
		return -1;
	if (!step->has_network)
		return 0;
	fds.items[fds.count++] = listener_fd;
	ready.kind = INIT_REPORT__KIND__READY;
	if (channel_send(channel_fd, &ready.base, &fds) < 0)
		return error_set(err, errno, "send a step's sockets out");
	return 0;
}
