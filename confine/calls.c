/*
 * The system calls that each of remand's own processes may make. Any other fails with ENOSYS. This
 * is a program that the build runs: it prints the filters as C, as compiling takes milliseconds.
 */
#include "confine/calls.h"

#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/c_literal.h"

#define API_WITH_KILL_PROCESS 3
#define BINARY_TREE 2
#define SOCKET_TYPE 0xf
#define NEW_NAMESPACES                                                                             \
	(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | \
	 CLONE_NEWCGROUP)

/* LeakSanitizer stops a process that exits, to search its memory. */
#ifdef __SANITIZE_ADDRESS__
#define LEAK_CHECK " getdents ptrace"
#else
#define LEAK_CHECK ""
#endif

/* A word is a call, a @group or a call:case from the tables below. */
static const char *const filters[CALL_FILTER_COUNT] = {
	/* Its jobs inherit this. They make a namespace and helpers before they confine themselves.
	 */
	[CALLS_OF_KEEPER] = "@mounts @review socketpair:stream unshare:user",
	/* It forks only to empty the trash. */
	[CALLS_OF_WORKER] = "@basic @read @write accept4 recvmsg sendmsg dup fcntl:dup fcntl:flags "
			    "fcntl:locks memfd_create chmod fchmod fchmodat utimensat fsetxattr "
			    "fremovexattr inotify_init1 inotify_add_watch inotify_rm_watch "
			    "clone:process set_robust_list setsid fchdir close_range",
	[CALLS_OF_LOGIN] = "@basic @read flock fsync inotify_add_watch inotify_rm_watch mkdirat "
			   "renameat renameat2 unlinkat",
	/* No Unix socket: before Landlock's ABI 9, one would reach the user's session bus. */
	[CALLS_OF_GATEWAY] = "@basic @read @events @messages @threads @internet pipe2 ioctl:count "
			     "fcntl:flags",
	/* The git that parses a jail's objects. It may be a wrapper script. */
	[CALLS_OF_GIT] = "@basic @read @threads @programs",
	[CALLS_OF_REVIEW] = "@review" LEAK_CHECK,
	[CALLS_OF_DIALER] = "@basic @read @messages socket:unix connect",
	[CALLS_OF_ATTRIBUTES] = "@basic @read @messages @attributes",
	[CALLS_OF_READER] = "@basic @read fcntl:flags",
	[CALLS_OF_HOME] =
		"@basic @read @write fcntl:flags memfd_create chmod fchmod fchmodat utimensat",
	/* It has a file parsed by a child, which it confines further. */
	[CALLS_OF_FORKING_READER] =
		"@basic @read @confine fcntl:flags chdir clone:process close_range pipe2 wait4",
	/* It forks the next one. Its only new sockets are on a jail's loopback. */
	[CALLS_OF_NAMESPACES] = "@basic @read @mounts @confine accept4 recvmsg sendmsg mkdirat "
				"unlinkat fchmod fchmodat fsetxattr fremovexattr unshare:network "
				"socket:datagram ioctl:interface prlimit64:own clone:process "
				"set_robust_list wait4 pipe2 close_range fcntl:flags",
	[CALLS_OF_CACHE_CLEANER] = "@basic @read fcntl:flags unlinkat",
	[CALLS_OF_CALLBACK] = "@basic connect",
	[CALLS_OF_PARSER] = "@basic recvmsg sendmsg",
};

static const struct call_group {
	const char *name, *words;
} groups[] = {
	/* Memory, time, its own signals and identity, and descriptors that are open. */
	{ "@basic", "brk madvise mmap mprotect mremap munmap futex sched_yield exit exit_group "
		    "clock_getres clock_gettime clock_nanosleep gettimeofday nanosleep time "
		    "restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack getegid "
		    "geteuid getgid getpid gettid getuid getrandom sysinfo uname close fstat lseek "
		    "poll ppoll pread64 read readv write writev" },
	/* Landlock judges each open, also one for writing. It does not hide names or sizes. */
	{ "@read", "access faccessat faccessat2 fadvise64 fstatfs getcwd getdents64 lstat "
		   "newfstatat open openat openat2 readlink readlinkat stat statfs statx fgetxattr "
		   "flistxattr getxattr lgetxattr listxattr llistxattr" },
	{ "@write", "copy_file_range fallocate fdatasync flock fsync ftruncate link linkat mkdir "
		    "mkdirat mknodat pwrite64 rename renameat renameat2 rmdir sendfile symlink "
		    "symlinkat sync_file_range syncfs umask unlink unlinkat ioctl:clone" },
	/* Landlock judges none of these. */
	{ "@attributes", "chmod fchmod fchmodat chown fchown fchownat lchown utime utimensat "
			 "fremovexattr fsetxattr lremovexattr lsetxattr removexattr setxattr" },
	{ "@events", "epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2 pselect6 select" },
	/* On sockets that it has. */
	{ "@messages", "getpeername getsockname getsockopt recvfrom recvmsg sendmmsg sendmsg "
		       "sendto setsockopt shutdown" },
	{ "@internet", "socket:internet accept4 bind connect" },
	{ "@threads", "clone:thread rseq sched_getaffinity set_robust_list" },
	/* To start programs, and what their loader and a shell do. */
	{ "@programs", "clone:process fork vfork execve wait4 waitid pidfd_open arch_prctl chdir "
		       "fchdir close_range dup dup2 dup3 fcntl pipe pipe2 memfd_create getgroups "
		       "getpgid getpgrp getppid getresgid getresuid getrlimit getrusage "
		       "prlimit64:own alarm setitimer rt_sigsuspend set_tid_address umask" },
	{ "@review", "@basic @read @write @attributes @messages @threads @programs @confine kill "
		     "tgkill pidfd_send_signal setsid ioctl:terminal" },
	{ "@mounts", "fsopen fsconfig fsmount fspick open_tree move_mount mount_setattr umount2" },
	/* To call confine_self once more. */
	{ "@confine", "capget capset landlock_add_rule landlock_create_ruleset "
		      "landlock_restrict_self prctl seccomp" },
};

/* Only EQ and MASKED_EQ: libseccomp before 2.6.1 can merge other comparisons wrongly. */
static const struct narrowed_call {
	const char *name;
	struct scmp_arg_cmp conditions[2];
} narrowed_calls[] = {
	{ "clone:process", { { 0, SCMP_CMP_MASKED_EQ, NEW_NAMESPACES, 0 } } },
	{ "clone:thread",
	  { { 0, SCMP_CMP_MASKED_EQ, NEW_NAMESPACES | CLONE_THREAD, CLONE_THREAD } } },
	{ "fcntl:flags", { { 1, SCMP_CMP_EQ, F_GETFL } } },
	{ "fcntl:flags", { { 1, SCMP_CMP_EQ, F_SETFL } } },
	{ "fcntl:flags", { { 1, SCMP_CMP_EQ, F_SETFD } } },
	{ "fcntl:locks", { { 1, SCMP_CMP_EQ, F_GETLEASE } } },
	{ "fcntl:locks", { { 1, SCMP_CMP_EQ, F_SETLEASE } } },
	{ "fcntl:locks", { { 1, SCMP_CMP_EQ, F_OFD_SETLK } } },
	{ "fcntl:dup", { { 1, SCMP_CMP_EQ, F_DUPFD_CLOEXEC } } },
	{ "ioctl:clone", { { 1, SCMP_CMP_EQ, _IOW(0x94, 9, int) /* FICLONE */ } } },
	{ "ioctl:count", { { 1, SCMP_CMP_EQ, FIONREAD } } },
	{ "ioctl:interface", { { 1, SCMP_CMP_EQ, SIOCSIFFLAGS } } },
	{ "ioctl:interface", { { 1, SCMP_CMP_EQ, SIOCSIFADDR } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCGETS } } },
#ifdef TCGETS2 /* which isatty asks from glibc 2.42 */
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCGETS2 } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCSETS2 } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCSETSW2 } } },
#endif
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCSETS } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCSETSW } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TCFLSH } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TIOCGPGRP } } },
	{ "ioctl:terminal", { { 1, SCMP_CMP_EQ, TIOCGWINSZ } } },
	{ "prlimit64:own", { { 0, SCMP_CMP_EQ, 0 } } },
	{ "socket:datagram",
	  { { 0, SCMP_CMP_EQ, AF_INET }, { 1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE, SOCK_DGRAM } } },
	{ "socket:internet", { { 0, SCMP_CMP_EQ, AF_INET } } },
	{ "socket:internet", { { 0, SCMP_CMP_EQ, AF_INET6 } } },
	{ "socket:internet",
	  { { 0, SCMP_CMP_EQ, AF_NETLINK }, { 2, SCMP_CMP_EQ, NETLINK_ROUTE } } },
	{ "socket:unix", { { 0, SCMP_CMP_EQ, AF_UNIX } } },
	/* One of a pair of datagram sockets could send to any address. */
	{ "socketpair:stream",
	  { { 0, SCMP_CMP_EQ, AF_UNIX }, { 1, SCMP_CMP_EQ, SOCK_STREAM | SOCK_CLOEXEC } } },
	{ "unshare:network", { { 0, SCMP_CMP_EQ, CLONE_NEWNET } } },
	{ "unshare:user", { { 0, SCMP_CMP_EQ, CLONE_NEWUSER } } },
};

static void check(bool is_well, const char *what)
{
	if (!is_well) {
		report("compile a seccomp filter: %s", what);
		exit(1);
	}
}

/* A call that this architecture lacks has a negative number, and is passed over. */
static void allow_call(scmp_filter_ctx filter, const char *word, unsigned count,
		       const struct scmp_arg_cmp *conditions)
{
	int number = seccomp_syscall_resolve_name(*strings_split(word, ":").items);

	check(number != __NR_SCMP_ERROR, word);
	if (number >= 0)
		check(!seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, count, conditions),
		      word);
}

static void allow(scmp_filter_ctx filter, const char *text)
{
	struct strings words = strings_split(text, " ");

	LIST_FOR_EACH (word, &words) {
		bool is_known = !strpbrk(*word, "@:");

		if (is_known)
			allow_call(filter, *word, 0, NULL);
		ARRAY_FOR_EACH (group, groups)
			if (streq(group->name, *word) && (is_known = true))
				allow(filter, group->words);
		ARRAY_FOR_EACH (call, narrowed_calls)
			if (streq(call->name, *word) && (is_known = true))
				allow_call(filter, *word, call->conditions[1].op ? 2 : 1,
					   call->conditions);
		check(is_known, *word);
	}
}

static void print_filter(const char *words)
{
	scmp_filter_ctx filter = must_have(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)));
	int fd = memfd_create("filter", MFD_CLOEXEC);
	struct bytes program;

	check(!seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) &&
		      !seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE),
	      "set its attributes");
	allow(filter, words);
	check(!seccomp_export_bpf(filter, fd) && !lseek(fd, 0, SEEK_SET) &&
		      !read_all(fd, 1 << 20, &program),
	      "export it");
	print_as_c(&program);
	printf(",\n");
	bytes_free(&program);
	seccomp_release(filter);
}

int main(void)
{
	/* Or libseccomp would ask this kernel, or an emulator, what a filter may do. */
	seccomp_api_set(API_WITH_KILL_PROCESS);
	printf("#include \"confine/calls.h\"\n\nconst struct bytes call_filters[] = {\n");
	ARRAY_FOR_EACH (words, filters)
		print_filter(*words);
	printf("};\n");
	return fflush(stdout) != 0;
}
