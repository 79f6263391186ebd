#include "review/judge/stale_writes.h"

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git.h"
#include "overlay/points/log.h"
#include "review/content/merge.h"
#include "review/content/text.h"
#include "review/content/words.h"
#include "review/judge/outputs.h"

/* One version of the file, in memory. */
struct text {
	struct version version;
	struct bytes bytes;
	bool is_known;
	bool was_applied_over;
	bool was_judged; /* a later write has shown that the jail had moved on from it */
};

struct texts {
	LIST_OF(struct text);
};

static void text_free(struct text *text)
{
	bytes_free(&text->bytes);
}

static void texts_free(struct texts *texts)
{
	LIST_FOR_EACH (text, texts)
		text_free(text);
	LIST_FREE(texts);
}

static struct bytes with_crlf(const struct bytes *text)
{
	struct bytes converted = { xzalloc(2 * text->size + 1) };

	for (size_t i = 0; i < text->size; i++) {
		if (text->data[i] == '\n')
			converted.data[converted.size++] = '\r';
		converted.data[converted.size++] = text->data[i];
	}
	return converted;
}

/* What git checked out through a filter has another size than its blob, and stays unknown. */
static bool load_blob(const struct review *review, const char *blob, struct text *text)
{
	AUTO(bytes_free) struct bytes stored = { 0 };

	if (strspn(blob, "0123456789abcdef") != strlen(blob) ||
	    git_ask(review->project.path, &WORDS("cat-file", "blob", blob), NULL, &stored,
		    &(struct error){ 0 }) != 0)
		return false;
	text->bytes = stored.size == text->version.size ? stored : with_crlf(&stored);
	if (text->bytes.data == stored.data)
		stored.data = NULL;
	return text->bytes.size == text->version.size;
}

static struct text load(const struct review *review, const struct side *side, const char *blob)
{
	struct text text = { side->version };

	if (side->version.size > TEXT_LIMIT ||
	    (side->version.kind && !version_has_content(&side->version)))
		return text;
	text.is_known = blob ? load_blob(review, blob, &text) : text_load(side, &text.bytes) == 0;
	return text;
}

static bool is_same(const struct text *a, const struct text *b)
{
	return a->version.kind == b->version.kind && a->bytes.size == b->bytes.size &&
	       memcmp(a->bytes.data, b->bytes.data, a->bytes.size) == 0;
}

static bool has_lines(const struct text *text)
{
	return text->version.kind != KIND_LINK && !memchr(text->bytes.data, '\0', text->bytes.size);
}

/* Whether `written` is nearer to `old` than to nothing. */
static bool is_much_like(const struct text *old, const struct text *written)
{
	return old->is_known && written->is_known && has_lines(old) &&
	       text_distance(&written->bytes, &old->bytes) <
		       text_distance(&written->bytes, &(struct bytes){ "" });
}

/* What `written` does to the host's edit from `old` to `new`. */
static enum doubt judge(const struct text *old, const struct text *new, const struct text *written)
{
	if (!new->version.kind)
		return old->version.kind && is_much_like(old, written) ? TAKES_BACK : NO_DOUBT;
	if (!old->is_known || !new->is_known || !written->is_known)
		return MISSED_VERSION;
	if (old->version.kind && old->version.mode != new->version.mode &&
	    (!written->version.kind || written->version.mode == old->version.mode))
		return TAKES_BACK;
	if (is_same(old, new) || is_same(written, new))
		return NO_DOUBT;
	if (written->version.kind && is_same(written, old))
		return TAKES_BACK;
	/* No jail edits a link from what it has read of it. */
	if (written->version.kind == KIND_LINK && new->version.kind == KIND_LINK)
		return NO_DOUBT;
	if (!written->version.kind || !has_lines(old) || !has_lines(new) || !has_lines(written))
		return MISSED_VERSION;

	enum presence presence = edit_in_text(&old->bytes, &new->bytes, &written->bytes);

	if (presence == EDIT_UNCLEAR)
		return text_stems_from(&old->bytes, &new->bytes, &written->bytes) ? NO_DOUBT
										  : MISSED_VERSION;
	return presence == EDIT_PRESENT ? NO_DOUBT : TAKES_BACK;
}

/* The jail may go on to rewrite or move those lines as it likes. But it may also restore a backup.
 */
static enum doubt judge_again(const struct text *old, const struct text *new,
			      const struct text *written)
{
	if (!new->version.kind || !written->version.kind || judge(old, new, written) != TAKES_BACK)
		return NO_DOUBT;
	return text_distance(&written->bytes, &old->bytes) <=
			       text_distance(&written->bytes, &new->bytes)
		       ? TAKES_BACK
		       : NO_DOUBT;
}

/* Whether `written` has words from the host's next save, and so was made after that. */
static bool postdates(const struct text *old, const struct text *written)
{
	return !old->was_applied_over && old->is_known && old[1].is_known && written->is_known &&
	       has_lines(old) && text_stems_from(&old->bytes, &old[1].bytes, &written->bytes);
}

static bool postdates_any(const struct text *first, const struct text *last,
			  const struct text *written)
{
	for (const struct text *old = first; old < last; old++)
		if (postdates(old, written))
			return true;
	return false;
}

/* `later` without what was applied over `old`, since a jail may rewrite its own edits. */
static const struct text *without_applied(const struct text *old, const struct text *later,
					  struct text *room)
{
	struct text merged = *later;

	if (later == old + 1 || !old->is_known || !old[1].is_known || !later->is_known ||
	    !old->version.kind || !has_lines(old) || !has_lines(later) ||
	    !texts_merge(&old[1].bytes, &old->bytes, &later->bytes, &merged.bytes))
		return old;
	merged.version.mode = old->version.mode;
	text_free(room);
	*room = merged;
	return room;
}

/* Whether `written` could have been made from `source`, which follows the versions from `first`. */
static enum doubt judge_as_from(const struct text *first, const struct text *source,
				const struct text *written)
{
	AUTO(text_free) struct text room = { 0 };
	const struct text *new = source;

	for (const struct text *old = source; old-- > first;) {
		if (!old->is_known && postdates_any(old + 1, source, written))
			return NO_DOUBT;
		if (old->was_applied_over) {
			new = without_applied(old, new, &room);
			continue;
		}

		enum doubt doubt = (old->was_judged ? judge_again : judge)(old, new, written);

		/* Where an apply could not be taken out, the host may have replaced that edit. */
		if (doubt && (new == source || judge(old, source, written)))
			return doubt;
	}
	return NO_DOUBT;
}

/* The latest that it could. A merge from that one keeps each edit of the host's that it lacks. */
static const struct text *source_of(const struct texts *shown, const struct text *written)
{
	const struct text *source = &shown->items[shown->count - 2];

	while (source > shown->items &&
	       (!source->version.kind || judge_as_from(shown->items, source, written)))
		source--;
	return source;
}

/* A deletion loses nothing of the host's if the jail has given the file another name. */
static bool was_moved(const struct review *review, const struct texts *shown)
{
	const struct text *last = &shown->items[shown->count - 1];

	LIST_FOR_EACH (item, &review->items) {
		struct side draft = change_draft_side(item->layer, item->in_layer);

		if (item->change->kind != CHANGE_ADDED || item->is_ignored || !last->is_known ||
		    draft.version.kind != last->version.kind ||
		    draft.version.size > 2 * last->version.size ||
		    last->version.size > 2 * draft.version.size)
			continue;

		AUTO(text_free) struct text added = load(review, &draft, NULL);

		if (added.is_known &&
		    (is_same(&added, last) ||
		     (is_much_like(last, &added) && !judge_as_from(shown->items, last, &added))))
			return true;
	}
	return false;
}

static struct side side_of(const struct text *text)
{
	const struct side *kept = text->is_known && text->version.kind
					  ? text_spool(&text->bytes, &text->version)
					  : NULL;

	if (kept)
		return (struct side){ text->version, kept->fd, NULL, kept->offset };
	return (struct side){
		{ text->is_known && !text->version.kind ? KIND_ABSENT : KIND_UNKNOWN }, -1
	};
}

/* The host saved the file just after the jail, so the base is what git has. */
static int fetch_base(const struct review *review, struct bases *bases, struct base *base,
		      struct error *err)
{
	AUTO(text_free)
	struct text text = load(review, &(struct side){ base->version }, base->blob);
	struct side side = side_of(&text);

	return bases_record(bases, base->path, &side, base->is_complete, err) < 0 ? -1 : 1;
}

static void load_shown(const struct review *review, const struct item *item,
		       const struct base *base, struct texts *shown)
{
	LIST_FOR_EACH (earlier, &base->earlier) {
		struct side side = bases_earlier_side(&item->layer->bases, earlier);

		LIST_ADD(shown, load(review, &side, earlier->blob));
		shown->items[shown->count - 1].was_applied_over = earlier->was_applied_over;
		shown->items[shown->count - 1].was_judged = shown->count <= base->judged;
	}

	struct side side = change_base_side(item->layer, item->in_layer);

	LIST_ADD(shown, load(review, &side, NULL));
}

static bool is_kept(const struct text *text, const Kept *kept)
{
	return kept && text->is_known && kept->has_checksum && kept->size == text->bytes.size &&
	       kept->checksum == stable_hash(text->bytes.data, text->bytes.size);
}

/*
 * The worker cannot tell an apply from a save, so where the versions come from its log, a jail's
 * own applied edits pass for the host's. The history knows them. Returns whether it found any.
 */
static bool mark_applies(const struct review *review, const char *path, struct texts *shown)
{
	AUTO(points_close) struct points points = NO_POINTS;
	bool any = false;

	if (points_load(&points, review->draft.fd, POINTS_LOG, &(struct error){ 0 }) < 0)
		return false;

	AUTO(entries_free)
	struct entries applies = applies_by_path(points.all.items, points.all.count);

	LIST_FOR_EACH (apply, &applies) {
		if ((*apply)->is_reversal || !streq((*apply)->path, path))
			continue;
		for (struct text *old = shown->items; old + 1 < shown->items + shown->count; old++)
			if (is_kept(old, (*apply)->origin) && is_kept(old + 1, (*apply)->draft))
				any = old->was_applied_over = true;
	}
	return any;
}

int stale_write_judge(struct review *review, struct item *item, struct error *err)
{
	struct bases *bases = &review->draft.project_layer->bases;
	struct base *base = bases_find(bases, item->in_layer->path);
	struct side draft = change_draft_side(item->layer, item->in_layer);

	if (base->blob)
		return fetch_base(review, bases, base, err);
	if (!base->earlier.count)
		return 0;
	if (base->version.kind == KIND_UNKNOWN)
		return bases_forget_earlier(bases, base, err);
	/* What is ignored is made again and again, as it was; and a build keeps no edits. */
	if ((item->is_ignored && !base->version.kind) || item_proves_built(review, item))
		return bases_forget_earlier(bases, base, err);

	AUTO(text_free) struct text written = load(review, &draft, NULL);
	AUTO(texts_free) struct texts shown = { 0 };

	/* Half a file says nothing, and stays held until it is whole. */
	if (version_has_content(&draft.version) &&
	    (side_may_be_written(&draft) || !side_is_untouched(&draft))) {
		item->is_unsettled = true;
		return 0;
	}

	uint64_t hash = merged_hash_of(stable_hash(written.bytes.data, written.bytes.size),
				       draft.version.mode);

	if (written.is_known && base->merged_hash == hash)
		return review->is_unmounted ? bases_forget_earlier(bases, base, err) : 0;
	load_shown(review, item, base, &shown);

	enum doubt doubt = judge_as_from(shown.items, &shown.items[shown.count - 1], &written);

	if (doubt && mark_applies(review, base->path, &shown))
		doubt = judge_as_from(shown.items, &shown.items[shown.count - 1], &written);
	/* A chmod alone does not show that the jail has read the file. */
	if (!doubt && written.is_known && draft.version.kind && !review->is_unmounted)
		return merged_hash_of(base->merged_hash, draft.version.mode) == hash
			       ? bases_set_merged_hash(bases, base, hash, err)
			       : bases_set_judged(bases, base, hash, err);
	if (!doubt || (!draft.version.kind && was_moved(review, &shown)))
		return bases_forget_earlier(bases, base, err);

	struct side source = side_of(source_of(&shown, &written));

	if (bases_record(bases, base->path, &source, base->is_complete, err) < 0)
		return -1;
	return bases_set_doubt(bases, base, doubt, err) < 0 ? -1 : 1;
}

enum doubt stale_write_doubt(const struct review *review, const struct shown_version *shown,
			     size_t count, const struct side *written, struct side *base)
{
	AUTO(text_free) struct text text = load(review, written, NULL);
	AUTO(texts_free) struct texts texts = { 0 };

	for (size_t i = 0; i < count; i++) {
		LIST_ADD(&texts, load(review, &shown[i].side, shown[i].blob));
		texts.items[i].was_applied_over = shown[i].was_applied_over;
		texts.items[i].was_judged = shown[i].was_judged;
	}
	if (!count)
		return NO_DOUBT;

	enum doubt doubt = judge_as_from(texts.items, &texts.items[count - 1], &text);

	if (doubt || shown[count - 1].blob)
		*base = side_of(doubt ? source_of(&texts, &text) : &texts.items[count - 1]);
	return doubt;
}
