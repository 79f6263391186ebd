#include "review/digest.h"

#include <sodium.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/files.h"

int hash_side(const struct side *side, struct hash *hash)
{
	AUTO(content_close) struct content content = { -1 };
	static unsigned char chunk[1 << 16];
	crypto_hash_sha256_state state;

	*hash = (struct hash){ 0 };
	if (!version_has_content(&side->version))
		return 0;
	if (content_open(side, &content) < 0)
		return -1;
	crypto_hash_sha256_init(&state);
	for (uint64_t at = 0; at < content.size; at += sizeof(chunk)) {
		size_t size = MIN(sizeof(chunk), content.size - at);

		if (content_read(&content, at, chunk, size) < 0)
			return -1;
		crypto_hash_sha256_update(&state, chunk, size);
	}
	return crypto_hash_sha256_final(&state, hash->bytes);
}

static void add_text(crypto_hash_sha256_state *state, const char *text)
{
	crypto_hash_sha256_update(state, (const unsigned char *)text, strlen(text) + 1);
}

int review_digest(const struct review *review, const char **digest, const struct hash **hashes,
		  struct error *err)
{
	struct hash *each = pool_alloc(review->items.count * sizeof(*each)), whole;
	crypto_hash_sha256_state state;

	*hashes = each;
	crypto_hash_sha256_init(&state);
	LIST_FOR_EACH (item, &review->items) {
		const struct change *change = item->change;
		struct side draft = change_draft_side(&review->draft.tree, change);
		AUTO_FREE char *facts = xprintf("%d %o %d", change->draft.kind, change->draft.mode,
						change->is_conflict);

		/* A running jail has changed it since the survey, and the digest will not match
		 * again. */
		if (hash_side(&draft, each) < 0 && errno != ENODATA && errno != EINVAL &&
		    !is_no_folder(errno))
			return error_set(err, errno, "read %s in the draft", change->path);
		add_text(&state, change->path);
		add_text(&state, facts);
		crypto_hash_sha256_update(&state, each++->bytes, HASH_SIZE);
	}
	crypto_hash_sha256_final(&state, whole.bytes);
	*digest = sodium_bin2hex(pool_alloc(2 * HASH_SIZE + 1), 2 * HASH_SIZE + 1, whole.bytes,
				 HASH_SIZE);
	return 0;
}
