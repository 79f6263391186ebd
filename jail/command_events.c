#include "jail/command_events.h"

#include <sys/param.h>
#include <time.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "host/record.h"
#include "jail/protocol/command_log.pb-c.h"
#include "jail/protocol/parsers.pb-c.h"

/* The kernel's PF_FORKNOEXEC, which a thread has too. */
#define HAS_ONLY_FORKED 0x40
/* Fields of /proc/PID/stat, counted from the one after the name. */
#define FLAGS_FIELD 7
#define STACK_FIELD 26

/* With a NUL after it. */
static struct bytes copy_of(ProtobufCBinaryData field)
{
	struct bytes copy = { xzalloc(field.len + 1), field.len };

	if (field.len)
		memcpy(copy.data, field.data, field.len);
	return copy;
}

/* The name may hold anything, but the last parenthesis ends it. */
static uint64_t stat_field(const char *text, int index)
{
	const char *at = strrchr(text, ')');

	while (at && index--)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

static bool note_if_new(struct command_events *events, uint64_t hash)
{
	ARRAY_FOR_EACH (earlier, events->recent)
		if (*earlier == hash)
			return false;
	events->recent[events->recent_count++ % ARRAY_LENGTH(events->recent)] = hash;
	return true;
}

static bool is_new_program(struct command_events *events, const StartedProgram *start)
{
	AUTO(bytes_free) struct bytes status = copy_of(start->stat);
	const uint64_t identity[] = { start->pid, stat_field(status.data, STACK_FIELD),
				      stable_hash(start->arguments.data, start->arguments.len) };

	return !(stat_field(status.data, FLAGS_FIELD) & HAS_ONLY_FORKED) &&
	       note_if_new(events, stable_hash(identity, sizeof(identity)));
}

static char *without_secrets(const struct command_events *events, char *text)
{
	if (text)
		secret_hashes_replace(&events->secrets, text, strlen(text));
	return text;
}

static struct bytes pack_event(const struct command_events *events, const StartedProgram *start)
{
	AUTO(bytes_free) struct bytes text = copy_of(start->arguments);
	size_t kept = MIN(text.size, LONGEST_ARGUMENTS);
	AUTO_FREE char **arguments = xzalloc((kept + 1) * sizeof(*arguments));
	CommandEvent event = COMMAND_EVENT__INIT;
	struct timespec now;

	/* Before the cut, which could leave a part of one. */
	secret_hashes_replace(&events->secrets, text.data, text.size);
	text.data[kept] = '\0';
	for (size_t at = 0; at < kept; at += strlen(text.data + at) + 1)
		arguments[event.n_arguments++] = text.data + at;
	clock_gettime(CLOCK_REALTIME, &now);
	event.format = RECORD_FORMAT;
	event.time_ms = nanoseconds(now) / 1000000;
	event.jail = (char *)events->jail;
	event.draft = (char *)events->draft;
	event.arguments = arguments;
	event.has_is_cut = event.is_cut = text.size > kept;
	event.program = without_secrets(events, start->program);
	event.directory = without_secrets(events, start->directory);
	return message_pack(&event.base);
}

ProtobufCBinaryData command_event_for(void *context, const void *request)
{
	struct command_events *events = context;

	if (!is_new_program(events, request))
		return (ProtobufCBinaryData){ 0 };
	bytes_free(&events->packed);
	events->packed = pack_event(events, request);
	return (ProtobufCBinaryData){ events->packed.size, (uint8_t *)events->packed.data };
}
