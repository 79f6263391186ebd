/* The verbs allow, deny and log. */
#include <sys/ioctl.h>
#include <time.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/json.h"
#include "base/output.h"
#include "base/status.h"
#include "confine/child.h"
#include "inspect/changes.h"
#include "inspect/command_log.h"
#include "inspect/inspect.h"
#include "inspect/log_time.h"
#include "jail/net/log.h"
#include "jail/registry/registry.h"
#include "namespaces/directory.h"

struct jail_selection {
	struct places places;
	struct project project; /* with a NULL path, the jails that have none are meant */
	const char *draft;      /* NULL: every one */
};

struct reply_counts {
	size_t changed, refused, lacking, had_none;
};

/* One change, on its way to the jails. */
struct delivery {
	JailRequest__Change *change;
	POOL_LIST_OF(struct sent_request) unanswered;
	struct reply_counts answers;
};

static int find_selection(const struct invocation *invocation, struct jail_selection *selection,
			  struct error *err)
{
	const struct request *request = &invocation->request;

	*selection =
		(struct jail_selection){ .draft = invocation->names_draft ? request->draft : NULL };
	if (places_find(&selection->places, err) < 0)
		return -1;
	if (project_find(&selection->places, request->project, &selection->project, err) < 0 &&
	    (request->project || invocation->save))
		return -1;
	return 0;
}

/* Only if no jail had the draft's name, since one with no project leaves no other trace. */
static int check_draft(const struct jail_selection *selection, struct error *err)
{
	return selection->draft
		       ? draft_check_known(selection->project.state ?: selection->places.state.path,
					   selection->draft, err)
		       : 0;
}

/* Returns whether the change holds there. */
static bool take_answer(struct sent_request *sent, struct reply_counts *answers)
{
	const char *id = sent->id;
	AUTO(message_free) JailReply *reply = NULL;
	size_t changed_before = answers->changed;
	struct error err;

	if (registry_take_reply(sent, &reply, &err) < 0) {
		report("%s", err.text);
		answers->refused++;
	} else if (reply && reply->refusal) {
		report("jail %s: %s", id, reply->refusal);
		answers->refused += !reply->needs_restart;
		answers->lacking += reply->needs_restart;
	} else if (reply) {
		answers->changed += !reply->had_none;
		answers->had_none += reply->had_none;
	}
	for (size_t i = 0; reply && i < reply->n_notices; i++)
		report("jail %s: %s", id, reply->notices[i]);
	return answers->changed > changed_before;
}

static struct delivery send_change(const struct jail_selection *selection,
				   const struct running_jails *jails, JailRequest__Change *change)
{
	/* The oldest jail is to get the host's port, and its siblings must know if it has. */
	bool goes_in_turn = change->allows && change->kind == JAIL_REQUEST__CHANGE__KIND__PUBLISH;
	struct delivery delivery = { change };
	JailRequest request = JAIL_REQUEST__INIT;
	struct strings changed_loopbacks = { 0 };

	request.change = change;
	LIST_FOR_EACH (jail, jails) {
		const char *loopback =
			pool_printf("%s/%s", (*jail)->draft, (*jail)->loopback ?: "");

		if (!streq((*jail)->project ?: "", selection->project.path ?: "") ||
		    (selection->draft && !streq((*jail)->draft, selection->draft)))
			continue;
		change->has_may_wait = change->may_wait =
			(*jail)->loopback && strings_contain(&changed_loopbacks, loopback);

		struct sent_request sent =
			registry_send(selection->places.state.path, (*jail)->id, &request);

		if (!goes_in_turn || !registry_await_unless_stopped(&sent))
			POOL_ADD(&delivery.unanswered, sent);
		else if (take_answer(&sent, &delivery.answers) && (*jail)->loopback)
			POOL_ADD(&changed_loopbacks, loopback);
	}
	return delivery;
}

/* Returns the exit status. */
static int conclude(struct delivery *delivery, bool *is_any_running)
{
	JailRequest__Change *change = delivery->change;
	struct reply_counts answers = delivery->answers;

	LIST_FOR_EACH (sent, &delivery->unanswered)
		take_answer(sent, &answers);
	*is_any_running |=
		answers.changed || answers.refused || answers.lacking || answers.had_none;
	if (answers.changed)
		say_line(PLAIN, "%s %s in %s.", change->allows ? "Allowed" : "Denied",
			 change_describe(change), counted(answers.changed, "running jail"));
	else if (answers.had_none && !answers.refused)
		say_line(PLAIN, "No running jail had a grant for %s.", change_describe(change));
	/* A port that cannot be published would keep every later jail from starting. */
	if (change->is_saved && change->allows && answers.refused && !answers.changed &&
	    change->kind != JAIL_REQUEST__CHANGE__KIND__DESTINATION) {
		say_line(PLAIN, "Not saved, since no running jail could be allowed %s.",
			 change_describe(change));
		change->is_saved = false;
	}
	return answers.refused || (answers.lacking && !answers.changed && !change->is_saved)
		       ? STATUS_REFUSED
		       : STATUS_DONE;
}

/* Sends all before it waits, so that a stopped jail holds up no other. Returns the status, or -1.
 */
static int change_running(const struct jail_selection *selection, struct asked_changes *changes,
			  bool *is_any_running, struct error *err)
{
	AUTO(running_jails_free) struct running_jails jails = { 0 };
	POOL_LIST_OF(struct delivery) deliveries = { 0 };
	int worst = STATUS_DONE;

	if (registry_list(selection->places.state.path, &jails, err) < 0)
		return -1;
	report_all(&jails.notices);
	LIST_FOR_EACH (change, changes)
		POOL_ADD(&deliveries, send_change(selection, &jails, change));
	LIST_FOR_EACH (delivery, &deliveries) {
		int status = conclude(delivery, is_any_running);

		worst = worst ?: status;
	}
	return worst;
}

int allow_or_deny(const struct invocation *invocation, struct error *err)
{
	struct jail_selection selection;
	struct asked_changes changes = { .invocation = invocation,
					 &selection.places,
					 &selection.project };
	bool is_any_running = false;

	if (find_selection(invocation, &selection, err) < 0 || changes_read(&changes, err) < 0)
		return -1;

	/* The jails come first: a denial must not wait on a file that cannot be saved. */
	int worst = change_running(&selection, &changes, &is_any_running, err);

	if (worst < 0)
		return -1;
	if (!is_any_running && check_draft(&selection, err) < 0)
		return -1;
	if (!is_any_running && !invocation->save)
		say_line(PLAIN, "No jail of this project is running; for later ones, add --save.");
	changes_tell_of_saved_grants(&changes);
	LIST_FOR_EACH (change, &changes) {
		int status = change->is_saved ? change_save(&changes, change, err) : STATUS_DONE;

		if (status < 0)
			return -1;
		worst = worst ?: status;
	}
	return worst;
}

static json_t *event_to_json(const NetworkEvent *event)
{
	return json_pack("{s:s, s:o, s:o, s:s, s:o, s:o, s:o}", "time",
			 log_time(event->time_ms, true, (char[32]){ 0 }), "jail",
			 json_text(event->jail), "draft", json_text(event->draft), "kind",
			 network_event_kind(event), "destination", json_text(event->destination),
			 "detail", json_text(event->detail), "grant", json_text(event->grant));
}

static void print_event(const NetworkEvent *event)
{
	say(FAINT, "%s  %s  ", log_time(event->time_ms, false, (char[32]){ 0 }), event->jail ?: "");
	say(event->is_routine ? PLAIN : YELLOW, "%-8s %s", network_event_kind(event),
	    event->destination);
	say_line(PLAIN, "%s%s%s", event->detail ? " (" : "", event->detail ?: "",
		 event->detail ? ")" : "");
}

int show_log(const struct invocation *invocation, struct error *err)
{
	AUTO(network_events_free) struct network_events events = { 0 };
	struct strings notices = { 0 };
	struct jail_selection selection;
	struct winsize window = { 0 };

	if (find_selection(invocation, &selection, err) < 0)
		return -1;
	/* Each of these four would later need a file or a call that is then denied. */
	tzset();
	output_is_terminal();
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	json_object_seed(0);
	if (confine_to_reading(WORDS(selection.places.state.path), CALLS_OF_READER, err) < 0)
		return -1;
	if (invocation->shows_commands)
		return show_commands(&selection.places, &selection.project, selection.draft,
				     invocation->json, window.ws_col, err);
	if (network_log_read(network_log_path(&selection.places, &selection.project), &events,
			     &notices, err) < 0)
		return -1;
	report_all(&notices);

	bool has_draft = false;

	LIST_FOR_EACH (event, &events)
		has_draft |= streq((*event)->draft ?: "", selection.draft ?: "");
	if (!has_draft && check_draft(&selection, err) < 0)
		return -1;

	json_t *list = invocation->json ? json_array() : NULL;

	LIST_FOR_EACH (event, &events) {
		if (selection.draft && !streq((*event)->draft ?: "", selection.draft))
			continue;
		if (list)
			json_array_append_new(list, event_to_json(*event));
		else
			print_event(*event);
	}
	if (list)
		json_print(list);
	return STATUS_DONE;
}
