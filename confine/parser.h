/*
 * A confined child that stays, for a jail's data that keeps coming. It turns each request into
 * bytes while the caller waits, so a request is as a function call. It can open no file, and has no
 * descriptor but its socket.
 */
#pragma once

#include "base/channel.h"

/* Starts zeroed, but for the first three. */
struct parser {
	const char *name; /* for ps and for messages */
	/* Runs in the child, whose memory is as in child.h. The result must last until the next. */
	ProtobufCBinaryData (*parse)(void *context, const void *request);
	void *context;
	pid_t pid; /* 0 until the first request starts it, and -1 once it has ended */
	int fd;
};

/* All requests have one type. The caller frees `answer->data`. After one failure, all fail. */
int parser_ask(struct parser *parser, const ProtobufCMessage *request, ProtobufCBinaryData *answer,
	       struct error *err);
void parser_end(struct parser *parser);
