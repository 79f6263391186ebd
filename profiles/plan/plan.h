/*
 * A plan describes one jail in full, as plain data in the pool. The mounts, the Landlock rules and
 * `explain` are all read off it. A mount's `path` is absolute and has no link in it. What the jail
 * sees of the host has the same path inside as outside.
 */
#pragma once

#include "host/places.h"
#include "profiles/plan/browser.h"
#include "profiles/plan/network.h"
#include "profiles/stack.h"

/* Where remand's own files appear in a jail. */
#define JAIL_INIT "/.remand/init"
#define JAIL_GVISOR "/.remand/gvisor"
#define JAIL_RUNSC "/.remand/runsc"
#define JAIL_CERTIFICATES "/.remand/certificates.pem"
#define JAIL_FEEDBACK "/run/remand/feedback.md"
#define JAIL_README "/run/remand/README"
#define JAIL_TEXTS "/.remand/texts"
#define JAIL_GIT_CONFIG "/.remand/gitconfig"
#define JAIL_GIT_OVERRIDES "/.remand/gitconfig-overrides"

/* The launcher gives it its value, once the jail is registered. */
#define JAIL_ID_VARIABLE "REMAND_JAIL"

#define USB_DEVICES "/dev/bus/usb"
#define RUNSC_CURE "put a static runsc of 2024 or later, such as Debian 13's, first on your PATH"

enum access {
	ACCESS_NONE,
	ACCESS_LIST, /* the names only: directories that merely lead to other mounts */
	ACCESS_READ,
	ACCESS_WRITE,
};

enum mount_kind {
	MOUNT_HOST,       /* the host's own file or directory, from `source` */
	MOUNT_DRAFT,      /* the project or its git directory, seen through the draft */
	MOUNT_DRAFT_PART, /* a part of that, read-only */
	MOUNT_CACHE,      /* an overlay on the host's directory */
	MOUNT_HOME,       /* a private home, kept at `source`; or in memory, if that is NULL */
	MOUNT_TMPFS,      /* empty at the start, gone at the end; but see `is_shared` */
	MOUNT_SCAFFOLD,   /* holds nothing but the way to the mounts below it */
	MOUNT_PROC,
	MOUNT_PTS,
	MOUNT_DEVICE,
	MOUNT_SOCKET,
	MOUNT_COVER,      /* hides what the host has there */
	MOUNT_LINK,       /* a symbolic link to `source` */
	MOUNT_TEXT,       /* a file that holds `source` */
	MOUNT_SUBSTITUTE, /* the MOUNT_TEXT at `source`, shown in the place of the host's file */
	MOUNT_SYSTEM,     /* the root, if it is a layer over the system at `source` */
};

struct mount {
	enum mount_kind kind;
	const char *path;
	const char *source;
	enum access access;
	bool is_directory;
	bool makes_mount_point; /* allowed only inside a mount of remand's own */
	bool is_pinned;    /* a link that is also a mount point, so that no jail can replace it */
	bool is_ownerless; /* uid 0 may read in it only what every user may */
	bool is_shared;    /* the /tmp of workspace auto, which is kept with the draft */
	const Origin *origin; /* NULL for what every jail has */
	const char *text;     /* of a MOUNT_SUBSTITUTE with no source, which is this jail's alone */
	/* In a read-only grant or a cache, relative and sorted; see jail/walls/fixed_names.h. */
	struct strings hidden;
};

struct mounts {
	POOL_LIST_OF(struct mount);
};

static inline bool mount_writes_host(const struct mount *mount)
{
	return mount->kind == MOUNT_HOST && mount->access == ACCESS_WRITE;
}

/* A path or a variable, with the line of a profile that gave it. */
struct planned_text {
	const char *text;
	const Origin *origin;
};

struct planned_texts {
	POOL_LIST_OF(struct planned_text);
};

struct note {
	const char *text;
	const Origin *origin;
	bool is_warning; /* a start prints it; `explain` prints all notes */
	bool is_daily;   /* only one start a day prints it */
};

struct notes {
	POOL_LIST_OF(struct note);
};

#define notes_warn(notes, origin, ...)                                                             \
	POOL_ADD(notes, (struct note){ pool_printf(__VA_ARGS__), origin, true })

struct planned_record {
	const char *directory, *name;
	const ProtobufCMessage *message;
};

struct planned_copy {
	const char *path;    /* of the system's file, where a mount shows the copy */
	const char *content; /* of the file at that mount's source */
};

/* What is missing or out of date on the host. A start writes it, in launcher/acquire.c. */
struct planned_writes {
	struct strings directories; /* remand's own, so that a mount can cover them */
	POOL_LIST_OF(struct planned_record) caches; /* git's answers */
	POOL_LIST_OF(struct planned_copy) copies;   /* of system files */
	/* See launcher/home/mount_points.h: where there are such mounts, and where there were. */
	struct strings home_files, swept;
};

struct planned_login {
	const char *path;               /* in the jail */
	const char *keys;               /* of its JSON, between spaces; "" for the whole file */
	const char *home, *shared_home; /* where each of the two is kept */
	const char *name;               /* the file's path in them */
	const Origin *origin;
};

/* How a mirror on the host's localhost is spelt, before its port. */
#define LOCAL_MIRROR "localhost:"

struct planned_system {
	const char *name, *id, *root;
	/* The directory of the state that keeps the layer, and the layer's own; or NULL, NULL. */
	const char *owner, *layer;
	const char *shell, *path;   /* the second is an assignment to PATH */
	bool is_bootstrapped;       /* so that remand wrote its apt sources, and no stranger */
	struct strings environment; /* the image's, which sudo starts from too */
	struct strings named_paths; /* the values in that which are absolute paths */
	struct strings mirrors;     /* those that the jail may reach */
	const char *host_program;   /* the command's real path, if it comes along from the host */
	const Origin *origin;
};

struct plan {
	struct places places;
	struct project project;    /* its path is NULL if there is none */
	const char *git_directory; /* of a worktree or a submodule, outside the project; or NULL */
	struct profile_stack stack;
	Profile *profile; /* the stack's */
	const char *draft;
	Workspace__Mode workspace;
	const Origin *pin; /* if the draft is to be pinned, should it not be yet */
	Home__Mode home;
	const char *home_store; /* where the private home is kept; NULL for a fresh one */
	const char *shared_home_store;
	POOL_LIST_OF(struct planned_login) login;
	struct planned_system *system; /* NULL for the host's */

	struct mounts mounts;             /* in order: "/" first, and each before what lies in it */
	struct planned_texts hidden;      /* sorted, and none within another */
	struct strings hidden_in_project; /* the same, relative to the project */
	struct planned_texts environment;
	struct strings lost_from_path; /* the caller's entries in the home that the jail lacks */
	struct strings tool_variables; /* count as the caller's; see plan_getenv */
	struct network_plan network;
	struct browser_plan browser;
	/*
	 * Jails of one project and draft name share a loopback if this text is equal; with NULL, a
	 * jail has its own. They have the same grants, and since a server may write files for its
	 * clients, they see the same project.
	 */
	const char *loopback;
	const Syscalls *syscalls;
	const Origin *nesting; /* if the jail may make namespaces and mounts */
	bool clipboard;        /* it may write the terminal's */
	const Limits *limits;
	const Origin *command_log; /* if the programs that it starts are logged */
	const char *runsc; /* the host's, if the command runs on gVisor's kernel; else NULL */

	struct strings command;
	const char *cwd;
	struct notes notes;
	struct planned_writes writes;
};

/*
 * Reads the host and changes nothing on it. Returns NULL on failure. The compiler holds only the
 * plan's own members constant; what they point to must be left alone as well.
 */
const struct plan *plan_make(const struct request *request, struct error *err);
/* Only what would be that plan's `hidden`. */
const struct planned_texts *plan_hidden_paths(const struct request *request, struct error *err);

/* The innermost mount that holds `path`. While planning, the mounts must be sorted. */
const struct mount *plan_mount_at(const struct plan *plan, const char *path);
/* The entry of `hidden` that holds `path`, or NULL. */
const struct planned_text *plan_hidden_at(const struct plan *plan, const char *path);
/* Whether the jail sees the host's content at `path`, or the draft of it. */
bool plan_shows(const struct plan *plan, const char *path);

/* The caller's variable, or what a tool's own settings give for it; or NULL. */
const char *plan_getenv(const struct plan *plan, const char *name);

/* Whether every user may read the file at `path`, and reach it. */
bool path_is_open_to_all(const char *path);
/* Adds a cover for each path in the directory `top` that is not open to all. */
void covers_add_private(struct mounts *covers, const char *top);
/* The same for the files in /proc that only uid 0 may read. */
void covers_add_kernel_secrets(struct mounts *covers);

/* Where the caller's shell would find the program `name`, or NULL. */
const char *plan_find_program(const struct plan *plan, const char *name);
/* The NAME of NAME=VALUE, in the pool. */
const char *variable_name(const char *assignment);
/* Puts NAME=VALUE in the place of each of `variables` that has that name. */
void variables_replace(const struct strings *variables, const char *assignment);

/* The real path of the first runsc on the PATH that no jail could have written; or NULL. */
const char *runsc_find(const struct places *places, const char *project, struct error *err);

/* Whether a value is one that every jail has, or comes from a stock profile. */
bool origin_is_stock(const Origin *origin);
