#include "base/json.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/quote.h"

json_t *json_text(const char *text)
{
	AUTO_FREE char *valid = text ? quote_as_utf8(text) : NULL;

	return must_have(valid ? json_string(valid) : json_null());
}

void json_print(json_t *value)
{
	json_dumpf(must_have(value), stdout,
		   JSON_ENSURE_ASCII | JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	putchar('\n');
	json_decref(value);
}
