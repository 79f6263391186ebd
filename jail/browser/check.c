#include "jail/browser/check.h"

#include "base/cleanup.h"
#include "confine/child.h"

#define LONGEST_SHOWN 120

static const char *const fault_texts[ADDRESS_FAULT_COUNT] = {
	[ADDRESS_IS_TOO_LONG] = "the address is too long",
	[ADDRESS_HAS_ODD_CHARACTER] = "the address has a character that is not safe in one",
	[ADDRESS_IS_NOT_HTTPS] = "it is not an https address",
	[ADDRESS_HAS_USER_OR_PORT] = "the address has a user name or a port",
	[ADDRESS_IS_NOT_LISTED] = "the profile's key browser does not list it",
	[ADDRESS_REDIRECTS_ELSEWHERE] =
		"its redirect_uri is neither a port of localhost nor a listed page",
};

struct page_request {
	const struct browser_plan *plan;
	struct bytes address;
};

static int judge(const void *context, FILE *answer, struct error *err)
{
	const struct page_request *request = context;
	struct address_verdict verdict = address_judge(request->plan, &request->address);

	(void)err;
	fwrite(&verdict, sizeof(verdict), 1, answer);
	return 0;
}

/* What has to hold even if the address has taken the child over. */
static bool is_on_listed_host(const struct browser_plan *plan, const char *address)
{
	LIST_FOR_EACH (page, &plan->pages) {
		AUTO_FREE char *origin = xprintf("https://%s", page->host);

		if (starts_with(address, origin) && strchr("/?#", address[strlen(origin)]))
			return !address[strspn(address, ADDRESS_CHARACTERS)];
	}
	return false;
}

int address_check(const struct browser_plan *plan, struct bytes address, uint16_t *callback_port,
		  struct error *err)
{
	const struct page_request request = { plan, address };
	struct confinement confinement = { .calls = CALLS_OF_READER };
	struct address_verdict verdict;
	struct bytes answer;

	if (confine_child(&confinement, judge, &request, &answer, err) < 0 ||
	    answer.size != sizeof(verdict))
		return error_set(err, 0, "the address could not be checked");
	memcpy(&verdict, answer.data, sizeof(verdict));
	if (verdict.fault >= ADDRESS_FAULT_COUNT ||
	    (!verdict.fault && !is_on_listed_host(plan, address.data)))
		verdict.fault = ADDRESS_IS_NOT_LISTED;
	*callback_port = verdict.callback_port;
	return verdict.fault ? error_set(err, 0, "%s", fault_texts[verdict.fault]) : 0;
}

const char *address_shown(const char *address)
{
	size_t length = strcspn(address, "?#");

	return pool_printf("%.*s", length < LONGEST_SHOWN ? (int)length : LONGEST_SHOWN, address);
}
