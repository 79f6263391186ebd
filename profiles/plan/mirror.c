/*
 * Lets a system's package manager reach its mirror. An image chooses only among the distributions'
 * own. Where remand wrote the sources, they may also name a host of the host's apt sources.
 */
#include "profiles/plan/planner.h"

#include "profiles/plan/package_sources.h"

static bool grant_host_port(struct network_plan *network, int port, const char *origin)
{
	struct destination own = { DESTINATION_RANGE, .range = { *localhost.items, ADDRESS_BITS },
				   .port = port };

	if (!port)
		return false;
	/* It would lead to itself. */
	LIST_FOR_EACH (published, &network->published)
		if (published->number == port)
			return false;
	POOL_ADD(&network->policy.host_ports, (struct rule){ own, origin });
	return true;
}

static bool grant(struct network_plan *network, const char *mirror, const char *origin)
{
	struct error ignored;
	struct rule rule = { .origin = origin };

	if (starts_with(mirror, LOCAL_MIRROR))
		return grant_host_port(network, port_parse(mirror + strlen(LOCAL_MIRROR)), origin);
	if (destination_parse(mirror, &rule.destination, &ignored) < 0 ||
	    destination_check_grant(&rule.destination, &ignored) < 0)
		return false;
	POOL_ADD(&network->policy.allow, rule);
	return true;
}

void plan_allow_mirror(struct plan *plan)
{
	struct planned_system *system = plan->system;
	/* These may include a place where anyone can upload, such as a cloud's storage. */
	struct strings of_host =
		system->is_bootstrapped ? mirrors_named_in("/") : (struct strings){ 0 };
	struct strings known = known_mirrors_in(system->root, &of_host);

	LIST_FOR_EACH (mirror, &known)
		if (!strings_contain(&system->mirrors, *mirror) &&
		    grant(&plan->network, *mirror, origin_text(system->origin)))
			POOL_ADD(&system->mirrors, *mirror);
}
