#include "confine/confine.h"

#include <fcntl.h>
#include <linux/capability.h>

#include "base/cleanup.h"
#include "seccomp/load.h"

/* The first ABI forbids every move between directories. */
#define FIRST_USABLE_ABI 2

static int add_file_rule(const struct ruleset *ruleset, const struct file_rule *rule,
			 struct error *err)
{
	LIST_FOR_EACH (path, &rule->paths)
		if (ruleset_allow_path(ruleset, *path, rule->rights, err) < 0)
			return -1;
	LIST_FOR_EACH (path, &rule->if_present) {
		AUTO_FD int fd = **path == '/' ? open(*path, O_PATH | O_CLOEXEC) : -1;

		/* EBADFD is for a pipe or the like, which Landlock does not judge. */
		if (fd >= 0 && ruleset_allow(ruleset, fd, rule->rights, err) < 0 &&
		    err->code != EBADFD)
			return error_context(err, "%s", *path);
	}
	for (size_t i = 0; i < rule->fd_count; i++)
		if (ruleset_allow(ruleset, rule->fds[i], rule->rights, err) < 0)
			return -1;
	return 0;
}

static int limit_files(const struct confinement *confinement, struct error *err)
{
	AUTO(ruleset_close) struct ruleset ruleset = { -1 };

	if (confinement->is_optional && landlock_abi(err) < FIRST_USABLE_ABI)
		return 0;
	if (confinement->skips_landlock)
		return 0;
	if (confinement->mounts)
		return ruleset_enforce_scopes(err);
	if (ruleset_create(&ruleset, err) < 0)
		return -1;
	for (const struct file_rule *rule = confinement->files; rule && rule->rights; rule++)
		if (add_file_rule(&ruleset, rule, err) < 0)
			return -1;
	return ruleset_enforce(&ruleset, err);
}

/* Under no_new_privs an exec adds nothing to the permitted set, even for uid 0. */
static int limit_capabilities(uint64_t kept, struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[2];

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_capget, &header, halves) < 0)
		return error_set(err, errno, "drop capabilities");
	ARRAY_FOR_EACH (half, halves) {
		half->effective = half->permitted &= (uint32_t)kept;
		half->inheritable = 0;
		kept >>= 32;
	}
	return syscall(SYS_capset, &header, halves) < 0 ? error_set(err, errno, "drop capabilities")
							: 0;
}

static int limit_calls(const struct confinement *confinement, struct error *err)
{
	const struct bytes *filter = &call_filters[confinement->calls];

	if (filter_load(filter->data, filter->size, 0) == 0 ||
	    (confinement->is_optional && (errno == ENOSYS || errno == EINVAL)))
		return 0;
	error_fill(err, errno, "install a seccomp filter");
	return err->code == EINVAL
		       ? error_cure(err, "remand needs a kernel with CONFIG_SECCOMP_FILTER")
		       : -1;
}

int confine_self(const struct confinement *confinement, struct error *err)
{
	/* Opening the paths may take a capability, and the filter may forbid both other steps. */
	if (limit_files(confinement, err) < 0 ||
	    limit_capabilities(confinement->capabilities, err) < 0)
		return -1;
	return confinement->has_filter ? 0 : limit_calls(confinement, err);
}
