/* plan_make lists the steps of planning, in order. The rest answers questions about a plan. */
#include "profiles/plan/planner.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "base/quote.h"

/* By bisection, since a pattern can add thousands. */
const struct mount *plan_mount_at(const struct plan *plan, const char *path)
{
	const struct mount *mounts = plan->mounts.items;
	size_t last = 0;

	for (size_t end = plan->mounts.count; end - last > 1;) {
		size_t middle = (last + end) / 2;

		if (path_compare(mounts[middle].path, path) <= 0)
			last = middle;
		else
			end = middle;
	}
	if (!last || path_is_within(path, mounts[last].path))
		return &mounts[last];

	AUTO_FREE char *parent = path_parent(path);

	return plan_mount_at(plan, parent);
}

static int compare_with_hidden(const void *path, const void *item)
{
	const char *hidden = ((const struct planned_text *)item)->text;

	return path_is_within(path, hidden) ? 0 : path_compare(path, hidden);
}

const struct planned_text *plan_hidden_at(const struct plan *plan, const char *path)
{
	if (!plan->hidden.count)
		return NULL;
	return bsearch(path, plan->hidden.items, plan->hidden.count, sizeof(struct planned_text),
		       compare_with_hidden);
}

bool plan_shows(const struct plan *plan, const char *path)
{
	enum mount_kind kind = plan_mount_at(plan, path)->kind;

	return (kind == MOUNT_HOST || kind == MOUNT_DRAFT || kind == MOUNT_DRAFT_PART ||
		kind == MOUNT_CACHE) &&
	       !plan_hidden_at(plan, path);
}

const char *plan_find_program(const struct plan *plan, const char *name)
{
	const char *found = strchr(name, '/') ? program_find(name, *name == '/' ? "/" : ".")
					      : program_find(name, getenv("PATH") ?: SYSTEM_PATH);

	if (!found || (*found != '/' && !plan->places.cwd))
		return NULL;

	/* A ".." stays, since what is before it may be a link. */
	struct strings parts = strings_split(
		*found == '/' ? found : pool_printf("%s/%s", plan->places.cwd, found), "/");
	struct strings kept = { 0 };

	LIST_FOR_EACH (part, &parts)
		if (!streq(*part, "."))
			POOL_ADD(&kept, *part);
	return pool_printf("/%s", strings_join(&kept, "/"));
}

bool origin_is_stock(const Origin *origin)
{
	return !origin || starts_with(origin->file, "stock/");
}

/* A profile's key serves many workspaces, but an option was meant for this start. */
static int choose_pin(struct plan *plan, struct error *err)
{
	const Flag *pin = plan->profile->pin;
	Workspace__Mode mode = plan->workspace;
	const char *why_not = mode == WORKSPACE__MODE__auto
				      ? "workspace auto keeps the jail in step with the project"
			      : mode == WORKSPACE__MODE__direct ? "workspace direct has no draft"
			      : mode == WORKSPACE__MODE__none   ? "workspace none has no project"
								: NULL;

	if (!pin || !pin->value)
		return 0;
	if (!why_not)
		plan->pin = pin->origin;
	else if (origin_is_flag(pin->origin))
		return error_set(
			err, 0,
			"--pin has no use here, since %s; leave it out, or add --workspace review",
			why_not);
	else
		plan_note(plan, pin->origin, "pin has no effect, since %s", why_not);
	return 0;
}

static void warn_of_file_above(struct plan *plan)
{
	const char *top = project_passed_over(&plan->places, plan->project.path);

	if (top)
		plan_warn(plan, NULL,
			  "%s/" PROJECT_FILE
			  " is not used, since %s has been a project of its own; "
			  "to use it: --project %s",
			  top, plan->project.path, (char *)pool_keep(quote_for_shell(top)));
}

static int read_profiles(const struct request *request, struct plan *plan, struct error *err)
{
	struct error no_project;
	bool has_project =
		project_find(&plan->places, request->project, &plan->project, &no_project) == 0;

	if (profile_stack_build(request, &plan->places, has_project ? &plan->project : NULL,
				&plan->stack, err) < 0)
		return -1;

	const Profile *profile = plan->profile = plan->stack.profile;

	plan->workspace = profile->workspace ? profile->workspace->value : WORKSPACE__MODE__review;
	plan->draft = request_draft(request, profile);
	plan->home = profile->home ? profile->home->value : HOME__MODE__project;
	plan->syscalls = profile->syscalls;
	plan->limits = profile->limits;
	plan->nesting =
		profile->nesting && profile->nesting->value ? profile->nesting->origin : NULL;
	plan->clipboard = profile->clipboard && profile->clipboard->value;
	if (profile->log->commands && profile->log->commands->value)
		plan->command_log = profile->log->commands->origin;
	if (!has_project && (request->project || plan->workspace != WORKSPACE__MODE__none)) {
		*err = no_project;
		return request->project ? -1 : error_cure(err, "or run with --workspace none");
	}
	if (has_project && !request->project)
		warn_of_file_above(plan);
	if (plan->stack.trust_failure)
		plan_warn(plan, NULL, "%s", plan->stack.trust_failure);
	if (plan->stack.passed_over && !request->profiles.count)
		plan_warn(plan, NULL,
			  "the profile %s is not used, since a path picks no profile; to use it: "
			  "-p %s",
			  plan->stack.passed_over, plan->stack.passed_over);
	else if (plan->stack.passed_over)
		plan_warn(plan, NULL,
			  "the profile %s is not used, since -p takes its place; to have both, put "
			  "-p %s first",
			  plan->stack.passed_over, plan->stack.passed_over);
	if (plan->stack.left_out.count)
		plan_warn(plan, NULL,
			  ".remand.yaml is not trusted, so these were left out: %s; to accept it: "
			  "remand trust",
			  strings_join(&plan->stack.left_out, ", "));
	return 0;
}

static int choose_cwd(struct plan *plan, struct error *err)
{
	const char *cwd = plan->places.cwd;

	if (plan->workspace == WORKSPACE__MODE__none) {
		plan->cwd = plan->places.home_as_given;
		return 0;
	}
	plan->cwd = cwd && path_is_within(cwd, plan->project.path) ? cwd : plan->project.path;

	const struct planned_text *hidden = plan_hidden_at(plan, plan->cwd);

	if (hidden)
		return error_at(err, hidden->origin,
				"hiding %s would hide the directory that the jail starts in; hide "
				"less, or start elsewhere",
				hidden->text);
	return 0;
}

static int add_mounts(struct plan *plan, struct error *err)
{
	if (plan_add_basics(plan, err) < 0 || plan_add_devices(plan, err) < 0)
		return -1;
	if (plan_add_gvisor(plan, err) < 0)
		return -1;
	plan_add_system_data(plan);
	plan_add_display(plan);
	if (plan_add_grants(plan, err) < 0)
		return -1;
	if (geteuid() == 0)
		plan_add_root_covers(plan);
	return plan_sort_mounts(plan, err);
}

static struct plan *plan_begin(const struct request *request, struct error *err)
{
	struct plan *plan = pool_alloc(sizeof(*plan));

	*plan = (struct plan){ .command = request->command };
	if (places_find(&plan->places, err) < 0 || read_profiles(request, plan, err) < 0 ||
	    choose_pin(plan, err) < 0 || plan_system(plan, err) < 0)
		return NULL;
	plan_tool_variables(plan);
	if (plan_network(plan, err) < 0 || plan_hide(plan, err) < 0)
		return NULL;
	return plan;
}

const struct planned_texts *plan_hidden_paths(const struct request *request, struct error *err)
{
	const struct plan *plan = plan_begin(request, err);

	return plan ? &plan->hidden : NULL;
}

const struct plan *plan_make(const struct request *request, struct error *err)
{
	struct plan *plan = plan_begin(request, err);

	if (!plan || plan_check_untracked(plan, err) < 0 || choose_cwd(plan, err) < 0 ||
	    add_mounts(plan, err) < 0)
		return NULL;
	plan->loopback = plan_loopback(plan);

	/* PATH depends on the mounts, and where a tool keeps its files depends on the variables. */
	plan_environment(plan);
	plan_add_tool_homes(plan);
	if (plan_provider(plan, err) < 0 || plan_login(plan, err) < 0)
		return NULL;
	if (plan_add_instructions(plan, err) < 0 || plan_add_texts(plan, err) < 0 ||
	    plan_add_browser(plan, err) < 0)
		return NULL;
	plan_add_tool_settings(plan);
	plan_warn_of_pre_commit(plan);
	plan_add_identity(plan);
	plan_add_feedback(plan);
	plan_fix_names(plan);
	plan_add_readme(plan);
	if (plan->system) {
		plan_add_system_resolver(plan);
		plan_add_system_variables(plan);
	} else {
		plan_add_usual_links(plan);
	}
	return plan;
}
