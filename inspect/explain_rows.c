#include "inspect/explain_rows.h"

#include "landlock/ruleset.h"

static struct explain_row describe_draft(const struct plan *plan, struct explain_row row)
{
	row.effect = "held";
	row.detail = pool_printf("writes wait in the draft \"%s\"", plan->draft);
	if (plan->workspace == WORKSPACE__MODE__auto) {
		row.detail = pool_printf("writes pass through the draft \"%s\", which holds only "
					 "sensitive and conflicting ones",
					 plan->draft);
		row.gives_up = "review: ordinary changes are applied unread";
	} else if (plan->workspace != WORKSPACE__MODE__review) {
		bool vanishes = plan->workspace == WORKSPACE__MODE__ephemeral;

		row.effect = vanishes ? "private" : "read";
		row.detail = pool_printf("as the draft \"%s\" has it; writes %s", plan->draft,
					 vanishes ? "vanish at exit" : "fail");
	}
	return row;
}

static const char *what_socket_gives_up(const struct plan *plan, const struct mount *mount)
{
	const Display *display = plan->profile->display;

	if (!display || display->origin != mount->origin)
		return "isolation: the jail can do all that this socket's server offers";
	return display->value == DISPLAY__KIND__x11
		       ? "isolation: an X11 client can watch and type into every other"
		       : NULL;
}

struct explain_row describe_mount(const struct plan *plan, const struct mount *mount)
{
	struct explain_row row = { "files", "private", mount->path, NULL, mount->origin };

	switch (mount->kind) {
	case MOUNT_HOST:
	case MOUNT_DRAFT_PART:
	case MOUNT_TEXT:
		row.effect = mount->access == ACCESS_WRITE ? "write" : "read";
		if (mount->access == ACCESS_WRITE)
			row.gives_up = "review: writes go straight to the host";
		if (mount->is_ownerless)
			row.detail = "only what every user may read";
		break;
	case MOUNT_DRAFT:
		return describe_draft(plan, row);
	case MOUNT_CACHE:
		row.effect = "cache";
		row.detail = "the host's content; writes are kept apart, and never applied";
		break;
	case MOUNT_HOME:
		row.detail = mount->source ? pool_printf("kept at %s", mount->source)
					   : "empty, and gone at exit";
		break;
	case MOUNT_SYSTEM:
		row.effect = "system";
		row.detail = pool_printf("%s; what sudo writes is %s%s", plan->system->name,
					 plan->system->layer ? "kept at " : "gone at exit",
					 plan->system->layer ?: "");
		row.gives_up = "a wall: under sudo, only the mounts keep a grant read-only";
		break;
	case MOUNT_SCAFFOLD:
		row.effect = "absent";
		row.detail = "nothing grants it";
		break;
	case MOUNT_SUBSTITUTE:
		row.effect = "read";
		row.detail = starts_with(mount->source ?: "", JAIL_TEXTS)
				     ? "a file whose text is in the profile"
			     : mount->origin ? "a copy of the settings that hold no credential"
					     : "remand's own, for the gateway";
		break;
	case MOUNT_DEVICE:
		row.effect = "device";
		break;
	case MOUNT_SOCKET:
		row.effect = "socket";
		row.gives_up = what_socket_gives_up(plan, mount);
		break;
	case MOUNT_COVER:
		row.effect = "hidden";
		break;
	case MOUNT_LINK:
		row.effect = "link";
		row.detail = pool_printf("to %s", mount->source);
		break;
	case MOUNT_TMPFS:
		row.detail = mount->is_shared ? "kept for the draft's later jails that have the "
						"same network grants"
					      : NULL;
		break;
	case MOUNT_PROC:
	case MOUNT_PTS:
		break;
	}
	return row;
}

struct explain_row describe_hidden(const struct planned_text *hidden)
{
	return (struct explain_row){ "files", "hidden", hidden->text,
				     hidden->origin ? NULL : "remand's own, and never visible",
				     hidden->origin };
}

static bool is_plumbing(const struct mount *mount)
{
	return strings_contain(
		       &WORDS(JAIL_INIT, JAIL_GVISOR, JAIL_RUNSC, (JAIL_OPENER), JAIL_BROWSER),
		       mount->path) ||
	       starts_with(mount->path, JAIL_TEXTS);
}

static void add_browser(const struct plan *plan, struct explain_rows *rows)
{
	TEXTS_FOR_EACH (page, plan->profile->browser)
		add_row(rows, "network", "browser", (*page)->text, NULL, (*page)->origin,
			"the network's wall, in part: the address, with its query, goes out by "
			"your browser");
	TEXTS_FOR_EACH (port, plan->profile->callback_ports)
		add_row(rows, "network", "callback", (*port)->text,
			"while a login lasts, the jail gets the path and query; remand answers the "
			"browser",
			(*port)->origin);
}

static void add_files(const struct plan *plan, struct explain_rows *rows)
{
	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->kind != MOUNT_SCAFFOLD && (mount->kind != MOUNT_LINK || mount->origin) &&
		    !plan_hidden_at(plan, mount->path) && !is_plumbing(mount))
			POOL_ADD(rows, describe_mount(plan, mount));
	LIST_FOR_EACH (file, &plan->login)
		add_row(rows, "files", "login", file->path,
			*file->keys ? pool_printf("all projects share its %s", file->keys)
				    : "all projects share it",
			file->origin);
	LIST_FOR_EACH (hidden, &plan->hidden)
		POOL_ADD(rows, describe_hidden(hidden));
	if (plan->clipboard)
		add_row(rows, "files", "write", "the clipboard", "through the terminal",
			plan->profile->clipboard->origin);
	TEXTS_FOR_EACH (pattern, plan->profile->files->sensitive)
		add_row(rows, "files", "sensitive", (*pattern)->text,
			"a change needs its own approval", (*pattern)->origin);
}

/* A value that was passed in may be a secret, and this output gets pasted into bug reports. */
static void add_environment(const struct plan *plan, struct explain_rows *rows)
{
	LIST_FOR_EACH (variable, &plan->environment) {
		const char *name = variable_name(variable->text);
		const char *own = getenv(name), *value = variable->text + strlen(name) + 1;
		bool is_passed = variable->origin && own && streq(own, value);

		add_row(rows, "env", is_passed ? "pass" : "set", name, is_passed ? NULL : value,
			variable->origin);
	}
}

static void add_syscalls(const struct plan *plan, struct explain_rows *rows)
{
	add_row(rows, "syscalls", "allow", "the stock list");
	if (plan->runsc)
		add_row(rows, "syscalls", "gvisor", plan->runsc,
			"gVisor's kernel answers all system calls",
			plan->profile->isolation->origin, "a wall: Landlock's file rules");
	if (plan->nesting)
		add_row(rows, "syscalls", "allow", "new namespaces and mounts", NULL, plan->nesting,
			"a wall: Landlock's file rules; and more of the kernel is in reach");
	TEXTS_FOR_EACH (name, plan->syscalls->allow)
		add_row(rows, "syscalls", "allow", (*name)->text, NULL, (*name)->origin);
	TEXTS_FOR_EACH (name, plan->syscalls->deny)
		add_row(rows, "syscalls", "deny", (*name)->text, NULL, (*name)->origin);
}

static void add_limits(const struct plan *plan, struct explain_rows *rows)
{
	for (unsigned i = 0; i < limits__descriptor.n_fields; i++) {
		const ProtobufCFieldDescriptor *key = &limits__descriptor.fields[i];
		const ProtobufCMessage *limit = *schema_slot(&plan->limits->base, key);

		if (limit)
			add_row(rows, "limits", key->name, *(char **)schema_member(limit, "text"),
				NULL, *(Origin **)schema_member(limit, "origin"));
	}
}

static void add_landlock(struct explain_rows *rows)
{
	struct error err;
	int abi = landlock_abi(&err);

	if (abi < 0) {
		add_row(rows, "landlock", "missing", "no jail will start",
			pool_printf("%s", err.text));
		return;
	}
	add_row(rows, "landlock", "has", pool_printf("ABI %d", abi));
	for (const struct landlock_feature *feature = landlock_features; feature->abi; feature++)
		if (feature->abi > abi)
			add_row(rows, "landlock", "lacks",
				pool_printf("ABI %d (Linux %s)", feature->abi,
					    feature->linux_version),
				feature->without);
}

static const char *private_data(const struct plan *plan)
{
	if (plan->workspace != WORKSPACE__MODE__none)
		return "the project";
	LIST_FOR_EACH (mount, &plan->mounts)
		if (!origin_is_stock(mount->origin) &&
		    (plan_shows(plan, mount->path) || mount->kind == MOUNT_SOCKET))
			return mount->path;
	return NULL;
}

/* The hosts of a stock profile are its program's own service, and bring no stranger's text. */
static const Origin *way_to_strangers(const struct plan *plan)
{
	const Network *network = plan->profile->network;
	const Flag *wide[] = { network->host, network->internet, network->lan };

	ARRAY_FOR_EACH (flag, wide)
		if (*flag && (*flag)->value)
			return (*flag)->origin;
	TEXTS_FOR_EACH (rule, network->allow)
		if (!origin_is_stock((*rule)->origin))
			return (*rule)->origin;
	for (size_t i = 0; i < plan->profile->secrets->n_items; i++)
		TEXTS_FOR_EACH (host, plan->profile->secrets->items[i]->hosts)
			if (!origin_is_stock((*host)->origin))
				return (*host)->origin;
	return NULL;
}

static void add_leak_warning(const struct plan *plan, struct explain_rows *rows)
{
	const char *data = private_data(plan);
	const Origin *way = way_to_strangers(plan);

	if (data && way)
		add_row(rows, "notes", "warning",
			pool_printf("this jail has private data (%s), untrusted content and a way "
				    "out: text that an agent reads from the network can tell it to "
				    "send that data out",
				    data),
			NULL, way);
}

void add_all_rows(const struct plan *plan, struct explain_rows *rows)
{
	add_files(plan, rows);
	add_environment(plan, rows);
	add_network_rows(plan, rows);
	add_browser(plan, rows);
	add_syscalls(plan, rows);
	add_limits(plan, rows);
	add_landlock(rows);
	if (plan->command_log)
		add_row(rows, "syscalls", "log", "the programs that it starts",
			"see remand log --commands", plan->command_log);
	add_leak_warning(plan, rows);
	LIST_FOR_EACH (note, &plan->notes)
		add_row(rows, "notes", "warning", note->text, NULL, note->origin);
}
