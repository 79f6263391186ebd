#include "review/status.h"

#include <sodium.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "base/output.h"
#include "review/digest.h"

static const char *const kind_names[] = { "added", "modified", "deleted" };
static const char *const kind_colours[] = { GREEN, YELLOW, RED };

static enum kind type_of(const struct change *change)
{
	return change->draft.kind ?: change->host.kind;
}

static const char *type_name(enum kind kind)
{
	return kind == KIND_FOLDER ? "dir" : kind == KIND_LINK ? "symlink" : "file";
}

static json_t *item_to_json(const struct item *item)
{
	const struct change *change = item->change;
	json_t *path = json_text(change->path);
	bool is_utf8 = streq(json_string_value(path), change->path);
	json_t *object = json_pack("{s:o, s:s, s:s, s:b, s:b, s:b}", "path", path, "kind",
				   kind_names[change->kind], "type", type_name(type_of(change)),
				   "sensitive", item->sensitive != NULL, "ignored",
				   item->is_ignored, "conflict", change->is_conflict);

	if (!is_utf8) {
		size_t length = strlen(change->path);
		size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
		AUTO_FREE char *encoded = xzalloc(size);

		sodium_bin2base64(encoded, size, (const unsigned char *)change->path, length,
				  sodium_base64_VARIANT_ORIGINAL);
		json_object_set_new(object, "path_base64", json_string(encoded));
	}
	return object;
}

int status_print_json(const struct review *review, struct error *err)
{
	const struct hash *hashes;
	const char *digest;

	if (review_digest(review, &digest, &hashes, err) < 0)
		return -1;

	json_t *changes = json_array();

	LIST_FOR_EACH (item, &review->items)
		if (item_is_listed(item))
			json_array_append_new(changes, item_to_json(item));
	json_print(json_pack("{s:o, s:s, s:s, s:o, s:[]}", "project",
			     json_text(review->project.path), "draft", review->name, "digest",
			     digest, "changes", changes, "refs"));
	return 0;
}

const char *conflict_reason(const struct review *review, const struct item *item)
{
	const struct change *change = item->change;
	enum kind base = change_base_side(&review->draft.tree, change).version.kind;

	if (change->would_take_unseen)
		return "the host's folder holds files that the jail did not see";
	if (base == KIND_UNKNOWN)
		return "the host changed it while a jail ran";
	if (change->host.kind == KIND_ABSENT)
		return "the host has deleted it";
	return base == KIND_ABSENT ? "the host has one that the jail did not see"
				   : "the host has changed it too";
}

static void print_item(const struct review *review, const struct item *item)
{
	const struct change *change = item->change;
	const struct version *draft = &change->draft, *host = &change->host;

	say(item->is_ignored ? FAINT : kind_colours[change->kind], "%-9s",
	    kind_names[change->kind]);
	say(PLAIN, "%s%s", change->path, type_of(change) == KIND_FOLDER ? "/" : "");
	if (draft->kind && host->kind && draft->kind != host->kind)
		say(FAINT, "  (%s to %s)", type_name(host->kind), type_name(draft->kind));
	else if (draft->kind && host->kind && draft->mode != host->mode)
		say(FAINT, "  (mode %o to %o)", host->mode, draft->mode);
	if (item->is_ignored)
		say(FAINT, "  (ignored)");
	if (item->sensitive)
		say(MAGENTA, "  [sensitive: %s]", item->sensitive);
	if (change->is_conflict)
		say(RED, "  [conflict: %s]", conflict_reason(review, item));
	putchar('\n');
}

static bool is_folded(const struct item *item)
{
	return item->fold && !item->sensitive;
}

static void print_folds(const struct review *review, bool (*wanted)(const struct item *))
{
	const struct item *end = review->items.items + review->items.count;

	for (const struct item *item = review->items.items; item < end;) {
		const char *fold = item->fold;
		size_t changes = 0, conflicts = 0;

		for (; item < end && item->fold == fold; item++) {
			bool counts = is_folded(item) && item_is_listed(item) && wanted(item);

			changes += counts;
			conflicts += counts && item->change->is_conflict;
		}
		if (!changes)
			continue;
		say(FAINT, "%-9s", "ignored");
		say(PLAIN, "%s/", fold);
		say(FAINT, "  (%s)", counted(changes, "change"));
		say_line(conflicts ? RED : PLAIN, "%s",
			 conflicts ? pool_printf("  [%s]", counted(conflicts, "conflict")) : "");
	}
}

void items_print(const struct review *review, bool (*wanted)(const struct item *))
{
	LIST_FOR_EACH (item, &review->items)
		if (item_is_listed(item) && item->sensitive && wanted(item))
			print_item(review, item);
	LIST_FOR_EACH (item, &review->items)
		if (item_is_listed(item) && !item->sensitive && !is_folded(item) && wanted(item))
			print_item(review, item);
	if (review->items.count)
		print_folds(review, wanted);
}

static bool any_item(const struct item *item)
{
	return item != NULL;
}

void status_print(const struct review *review)
{
	items_print(review, any_item);
	LIST_FOR_EACH (path, &review->survey.special)
		say_line(FAINT, "%-9s%s  (a FIFO or socket, which is never applied)", "special",
			 *path);
	if (review->git_data)
		say_line(FAINT,
			 "%-9s.git/  (%s to git's own data, which this version does not apply)",
			 "held", counted(review->git_data, "change"));
	if (output_is_terminal() && !review->survey.changes.count && !review->survey.special.count)
		say_line(FAINT, "No changes are held for %s.", review->project.path);
}
