#include "jail/net/log.h"

#include "base/cleanup.h"
#include "host/record_log.h"

const char *network_log_path(const struct places *places, const struct project *project)
{
	return pool_printf("%s/network-log", project->path ? project->state : places->state.path);
}

int network_log_append(const char *path, const NetworkEvent *event)
{
	AUTO(bytes_free) struct bytes packed = message_pack(&event->base);

	return record_log_append(path, &packed);
}

static void add_event(void *event, void *list)
{
	LIST_ADD((struct network_events *)list, event);
}

int network_log_read(const char *path, struct network_events *events, struct strings *notices,
		     struct error *err)
{
	const struct log_reader reader = { &network_event__descriptor, add_event, events };

	return record_log_read(path, &reader, notices, err);
}

void network_events_free(struct network_events *events)
{
	LIST_FOR_EACH (event, events)
		message_free(event);
	LIST_FREE(events);
}

const char *network_event_kind(const NetworkEvent *event)
{
	const ProtobufCEnumValue *kind =
		protobuf_c_enum_descriptor_get_value(&network_event__kind__descriptor, event->kind);

	return kind ? kind->name : "unknown";
}
