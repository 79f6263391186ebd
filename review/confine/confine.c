#include "review/confine/confine.h"

#include <fcntl.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "host/git.h"
#include "host/namespace.h"
#include "overlay/txn/attributes.h"
#include "review/confine/dialer.h"

/*
 * A jail can close its files even to their owner, and root reviews the projects of others. For any
 * other user these hold in a user namespace, and so only over the user's own files.
 */
#define OWNERS_CAPABILITIES                                                                        \
	(CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_DAC_READ_SEARCH) | CAPABILITY(CAP_FOWNER) | \
	 CAPABILITY(CAP_FSETID) | CAPABILITY(CAP_LEASE))

static const char *const kept_variables[] = { "HOME=",           "PATH=",      "XDG_CONFIG_HOME=",
					      "XDG_STATE_HOME=", "TERM=",      "NO_COLOR=",
					      "TERMINFO",        "GIT_CONFIG_" };

/* git reads these for the name and the time in a reflog. */
static const char *const system_files[] = {
	"/etc/passwd",   "/etc/group",       "/etc/nsswitch.conf", "/etc/hosts",   "/etc/host.conf",
	"/etc/mailname", "/etc/resolv.conf", "/etc/localtime",     "/dev/urandom",
};

static struct strings writable_directories;
static bool has_filter;

/* Where jails can no longer start, held work must still be had, so each wall is optional. */
static int confine(const struct reads *reads, const struct strings *code, struct error *err)
{
	const struct file_rule files[] = {
		/* A whiteout is a character device. */
		{ RIGHTS_TO_WRITE | RIGHT_MAKE_CHAR, writable_directories },
		{ MAY_WRITE, WORDS("/dev/null") },
		{ MAY_RUN, *code, .if_present = SYSTEM_CODE },
		{ MAY_READ, .if_present = STRINGS_OF(system_files) },
		/* To see what its git waits for. Landlock hides the memory of all others. */
		{ MAY_READ, .if_present = WORDS("/proc") },
		{ MAY_READ, .if_present = reads->paths },
		{ RIGHT_READ_DIR, .if_present = reads->listed },
		{ 0 },
	};

	return confine_self(&(struct confinement){ files, .capabilities = OWNERS_CAPABILITIES,
						   .calls = CALLS_OF_REVIEW,
						   .has_filter = has_filter, .is_optional = true },
			    err);
}

/* It opens no file. Only root has these, to keep a file's owner and its trusted attributes. */
static int confine_attributes_helper(void)
{
	const uint64_t kept = OWNERS_CAPABILITIES | CAPABILITY(CAP_CHOWN) |
			      CAPABILITY(CAP_SYS_ADMIN) | CAPABILITY(CAP_MAC_ADMIN);

	return confine_self(&(struct confinement){ .capabilities = kept,
						   .calls = CALLS_OF_ATTRIBUTES,
						   .is_optional = true },
			    &(struct error){ 0 });
}

/* Overwritten, as unsetenv would leave the values in memory and in /proc/self/environ. */
static void erase_environment(void)
{
	char **end = environ;

	for (char **entry = environ; *entry; entry++) {
		bool is_kept = false;

		ARRAY_FOR_EACH (start, kept_variables)
			is_kept |= starts_with(*entry, *start);
		if (is_kept)
			*end++ = *entry;
		else
			explicit_bzero(*entry, strlen(*entry));
	}
	*end = NULL;
}

static bool any_has_other_group(const struct strings *directories)
{
	struct stat status;

	LIST_FOR_EACH (directory, directories)
		if (stat(*directory, &status) == 0 && status.st_gid != getegid() &&
		    group_member(status.st_gid))
			return true;
	return false;
}

int confine_writes(const struct strings *writable, bool applies, struct error *err)
{
	LIST_FOR_EACH (directory, writable)
		POOL_ADD(&writable_directories, *directory);
	descriptors_raise_limit();
	/* It reads TZ, and the file that this names, for good. */
	tzset();
	erase_environment();
	if (applies)
		attributes_start_helper(confine_attributes_helper);
	if (dialer_start(writable, err) < 0)
		return -1;

	/* A namespace gives no right over another group's files. */
	if (geteuid() != 0 && !any_has_other_group(writable))
		namespaces_create(0, err);
	if (confine(&(struct reads){ 0 }, &WORDS("/"), err) < 0)
		return -1;
	has_filter = true;
	return 0;
}

int confine_reads(const struct reads *reads, struct error *err)
{
	return confine(reads, &git_program.code, err);
}

/* Landlock does not judge access(2). */
bool confinement_hides(int dir_fd, const char *path)
{
	AUTO_FD int fd = openat(dir_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	return fd < 0 && errno == EACCES && faccessat(dir_fd, path, R_OK, 0) == 0;
}

int run_in_child(child_job *job, const void *context, void *result, size_t size, struct error *err)
{
	struct bytes answer;

	if (confine_child(NULL, job, context, &answer, err) < 0)
		return -1;
	if (answer.size != size)
		return error_set(err, 0, "a process of remand's gave no answer");
	memcpy(result, answer.data, size);
	return 0;
}
