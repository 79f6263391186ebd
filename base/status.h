/* remand's exit statuses. Programs depend on them. */
#pragma once

enum status {
	STATUS_DONE = 0,
	STATUS_REFUSED = 1,
	STATUS_ERROR = 2,

	/* run and exec leave the low numbers to the command. */
	STATUS_TIME_LIMIT = 124,
	STATUS_REMAND_FAILED = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};
