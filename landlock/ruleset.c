#include "landlock/ruleset.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/files.h"

#define ASK_FOR_ERRATA (1 << 1)
/* Until this was fixed, the signal scope also kept the threads of one process apart. */
#define ERRATUM_SIGNAL_SCOPE (1 << 1)
#define SCOPE_ABSTRACT_SOCKETS (1 << 0)
#define SCOPE_SIGNALS (1 << 1)

#define RIGHTS_OF_FILES                                                                            \
	(RIGHT_EXECUTE | RIGHT_WRITE_FILE | RIGHT_READ_FILE | RIGHT_TRUNCATE | RIGHT_IOCTL_DEV |   \
	 RIGHT_RESOLVE_UNIX)

/* The TCP and UDP rights are not here: a jail's network namespace has no way out. */
const struct landlock_feature landlock_features[] = {
	{ 1, "5.13", RIGHT_REFER - 1, 0, "" },
	{ 2, "5.19", RIGHT_REFER, 0, "" },
	{ 3, "6.2", RIGHT_TRUNCATE, 0, "only the mounts stop the truncation of a file" },
	{ 5, "6.10", RIGHT_IOCTL_DEV, 0, "only the mounts limit which devices take an ioctl" },
	{ 6, "6.12", 0, SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS,
	  "the jails of one draft can reach each other's abstract sockets" },
	{ 9, "7.1", RIGHT_RESOLVE_UNIX, 0,
	  "a socket file in a granted directory accepts connections" },
	{ 0 },
};

struct ruleset_attributes {
	uint64_t file_rights, network_rights, scopes;
};

int landlock_abi(struct error *err)
{
	int abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	if (abi > 0)
		return abi;
	if (errno == EOPNOTSUPP)
		return error_set(err, 0,
				 "Landlock is switched off in this kernel; add landlock to "
				 "the lsm= list on its command line, and reboot");
	error_fill(err, errno, "ask for Landlock");
	return error_cure(err, "remand needs Linux 5.19 or later with CONFIG_SECURITY_LANDLOCK, "
			       "and no container that filters it out");
}

int landlock_check_for_jail(struct error *err)
{
	int abi = landlock_abi(err);

	if (abi != 1)
		return abi;
	return error_set(err, 0,
			 "this kernel's Landlock forbids every move of a file between directories, "
			 "which git and cargo need; a jail needs Linux 5.19 or later, which on "
			 "Ubuntu 22.04 is the package linux-generic-hwe-22.04");
}

static int create(struct ruleset *ruleset, uint64_t rights, uint64_t scopes, struct error *err)
{
	struct ruleset_attributes attributes = { 0 };
	int abi = landlock_abi(err);
	int errata = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_ERRATA);

	ruleset->fd = -1;
	if (abi < 0)
		return -1;
	for (const struct landlock_feature *feature = landlock_features;
	     feature->abi && feature->abi <= abi; feature++) {
		attributes.file_rights |= feature->rights & rights;
		attributes.scopes |= feature->scopes & scopes;
	}
	if (errata < 0 || !(errata & ERRATUM_SIGNAL_SCOPE))
		attributes.scopes &= ~SCOPE_SIGNALS;
	ruleset->handled = attributes.file_rights;
	if (!attributes.file_rights && !attributes.scopes)
		return 0;
	ruleset->fd = syscall(SYS_landlock_create_ruleset, &attributes, sizeof(attributes), 0);
	return ruleset->fd < 0 ? error_set(err, errno, "make a Landlock ruleset") : 0;
}

int ruleset_create(struct ruleset *ruleset, struct error *err)
{
	return create(ruleset, UINT64_MAX, UINT64_MAX, err);
}

int ruleset_create_for_writes(struct ruleset *ruleset, struct error *err)
{
	return create(ruleset, RIGHTS_TO_WRITE & ~RIGHTS_TO_READ, 0, err);
}

int ruleset_create_for_scopes(struct ruleset *ruleset, struct error *err)
{
	return create(ruleset, 0, UINT64_MAX, err);
}

void ruleset_close(struct ruleset *ruleset)
{
	fd_close(&ruleset->fd);
}

static int add_rule(const struct ruleset *ruleset, int fd, uint64_t rights)
{
	struct landlock_path_beneath_attr rule = { rights & ruleset->handled, fd };

	if (!rule.allowed_access)
		return 0;
	return syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int ruleset_allow(const struct ruleset *ruleset, int fd, uint64_t rights, struct error *err)
{
	/* The kernel refuses a directory's rights for a file, and to ask it first takes longer. */
	if (add_rule(ruleset, fd, rights) == 0 ||
	    (errno == EINVAL && add_rule(ruleset, fd, rights & RIGHTS_OF_FILES) == 0))
		return 0;
	return error_set(err, errno, "add a Landlock rule");
}

int ruleset_allow_path(const struct ruleset *ruleset, const char *path, uint64_t rights,
		       struct error *err)
{
	AUTO_FD int fd = open_without_links(AT_FDCWD, path, O_PATH);

	if (fd < 0)
		return error_set(err, errno, "open %s for its Landlock rule", path);
	return ruleset_allow(ruleset, fd, rights, err) < 0 ? error_context(err, "%s", path) : 0;
}

int ruleset_enforce(const struct ruleset *ruleset, struct error *err)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    syscall(SYS_landlock_restrict_self, ruleset->fd, 0) < 0)
		return error_set(err, errno, "enforce the Landlock rules");
	return 0;
}

int ruleset_enforce_scopes(struct error *err)
{
	AUTO(ruleset_close) struct ruleset ruleset;

	if (ruleset_create_for_scopes(&ruleset, err) < 0)
		return -1;
	return ruleset.fd < 0 ? 0 : ruleset_enforce(&ruleset, err);
}
