/* One seccomp filter for each kind of remand's own processes. calls.c says what each allows. */
#pragma once

#include "base/files.h"

enum call_filter {
	CALLS_OF_KEEPER,
	CALLS_OF_WORKER,
	CALLS_OF_LOGIN,
	CALLS_OF_GATEWAY,
	CALLS_OF_GIT,
	CALLS_OF_REVIEW,
	CALLS_OF_DIALER,
	CALLS_OF_ATTRIBUTES,
	CALLS_OF_READER,
	CALLS_OF_HOME,
	CALLS_OF_FORKING_READER,
	CALLS_OF_NAMESPACES,
	CALLS_OF_CACHE_CLEANER,
	CALLS_OF_CALLBACK,
	CALLS_OF_PARSER,
	CALL_FILTER_COUNT,
};

extern const struct bytes call_filters[CALL_FILTER_COUNT];
