#include "profiles/plan/links.h"

#include "base/path.h"
#include "profiles/load/value.h"

void plan_make_sensitive(struct plan *plan, const char *path, const Origin *origin)
{
	const char *inside = plan->project.path ? path_below(path, plan->project.path) : NULL;

	if (!inside || !*inside)
		return;

	char *pattern = pool_printf("/%s", inside);

	for (char *at = pattern; (at = strpbrk(at, "*[\\ \t\r\n"));)
		*at = '?';
	profile_set(plan->profile, "files.sensitive", pattern, (Origin *)origin,
		    &(struct error){ 0 });
}

/* If a jail pointed one of these links elsewhere, the next jail would see the old target. */
void plan_guard_links(struct plan *plan, const struct resolved *hidden, const Origin *origin)
{
	LIST_FOR_EACH (link, &hidden->links) {
		POOL_ADD(&plan->mounts, (struct mount){ MOUNT_LINK, link->path, link->target,
							.is_pinned = true, .origin = origin });
		plan_make_sensitive(plan, link->path, origin);
	}
}

const char *resolve_in_pin(const struct plan *plan, const char *pin, const char *path)
{
	const char *project = plan->project.path, *inside = NULL, *rest = path;

	while (pin && !inside && *rest) {
		rest = strchrnul(rest + 1, '/');
		inside = path_below(
			path_resolve(pool_printf("%.*s", (int)(rest - path), path)).path, project);
	}
	if (!inside)
		return NULL;

	const char *target = path_resolve(pool_printf("%s/%s%s", pin, inside, rest)).path;

	if ((inside = path_below(target, pin)))
		return pool_printf("%s%s%s", project, *inside ? "/" : "", inside);
	return path_is_within(target, project) ? target : NULL;
}

void plan_hide_path(struct plan *plan, const char *pin, const char *path, const Origin *origin)
{
	struct resolved resolved = path_resolve(path);
	const char *normal = pool_keep(path_normalize(path));
	const char *directory = path_resolve(pool_keep(path_parent(normal))).path;

	/* Of a link, both ends are hidden, or the content could be read by its other name. */
	POOL_ADD(&plan->hidden,
		 (struct planned_text){ pool_keep(path_join(directory, path_name(normal))),
					origin });
	if (resolved.links.count && !path_is_within(resolved.path, "/dev") &&
	    !path_is_within(resolved.path, "/proc"))
		POOL_ADD(&plan->hidden, (struct planned_text){ resolved.path, origin });
	plan_guard_links(plan, &resolved, origin);

	const char *above = resolve_in_pin(plan, pin, pool_keep(path_parent(normal)));
	const char *const in_pin[] = { above ? pool_keep(path_join(above, path_name(normal)))
					     : NULL,
				       resolve_in_pin(plan, pin, normal),
				       resolve_in_pin(plan, pin, resolved.path) };

	ARRAY_FOR_EACH (each, in_pin)
		if (*each)
			POOL_ADD(&plan->hidden, (struct planned_text){ *each, origin });
}
