/* A log that many processes append to: records, each after its length. */
#pragma once

#include "base/channel.h"

/* Reports through errno. The oldest records are dropped, so that the log stays within 8 MiB. */
int record_log_append(const char *path, const struct bytes *packed);

struct log_reader {
	const ProtobufCMessageDescriptor *type;
	void (*take)(void *record, void *context); /* and frees it */
	void *context;
};

/* Oldest first. */
int record_log_read(const char *path, const struct log_reader *reader, struct strings *notices,
		    struct error *err);
