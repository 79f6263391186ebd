#include "review/history/new_packs.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"

/* What is kept in memory for one pack. */
#define PACK_BYTES (64 << 20)

static int fail(struct error *err)
{
	const git_error *last = git_error_last();

	error_from_complaint(err, last ? last->message : "libgit2 has failed");
	return -1;
}

static void forget_waiting(struct new_packs *packs)
{
	git_packbuilder_free(packs->builder);
	git_repository_free(packs->repository);
	git_odb_free(packs->waiting);
	packs->builder = NULL;
	packs->repository = NULL;
	packs->waiting = NULL;
	packs->waiting_bytes = 0;
}

static int begin_pack(struct new_packs *packs, struct error *err)
{
	git_odb_backend *memory;

	if (git_odb_new(&packs->waiting) < 0 || git_mempack_new(&memory) < 0 ||
	    git_odb_add_backend(packs->waiting, memory, 1) < 0 ||
	    git_repository_wrap_odb(&packs->repository, packs->waiting) < 0 ||
	    git_packbuilder_new(&packs->builder, packs->repository) < 0)
		return fail(err);
	return 0;
}

int new_packs_begin(struct new_packs *packs, const char *draft, const char *directory,
		    const struct points *points, bool replace_all, struct error *err)
{
	*packs = (struct new_packs){ pool_printf("%s/" PACKS_DIRECTORY, draft),
				     pool_printf("%s/%s", draft, directory), points, replace_all };

	AUTO_FD int store_fd = make_directories(AT_FDCWD, packs->store_path, err);
	AUTO_FD int fd = store_fd < 0 ? -1 : make_directories(AT_FDCWD, packs->path, err);

	if (fd < 0)
		return -1;
	packs->store = store_open(draft);
	git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
	return packs->store ? 0 : fail(err);
}

void new_packs_free(struct new_packs *packs)
{
	forget_waiting(packs);
	git_odb_free(packs->store);
	packs->store = NULL;
}

int new_packs_flush(struct new_packs *packs, struct error *err)
{
	if (packs->builder &&
	    git_packbuilder_write(packs->builder, packs->path, 0400, NULL, NULL) < 0)
		return fail(err);
	forget_waiting(packs);
	return 0;
}

int new_packs_add(struct new_packs *packs, const char *path, Kept *kept, struct error *err)
{
	AUTO(bytes_free) struct bytes content = { 0 };
	git_oid id;

	if (!kept->has_at && !(kept->has_blob && packs->replace_all))
		return 0;

	bool is_intact = store_read(packs->store, packs->points, kept, &content);

	/* A pack that could not be read just now must not be removed with the others. */
	if (!is_intact && kept->has_blob && git_error_last() &&
	    (git_error_last()->klass == GIT_ERROR_OS ||
	     git_error_last()->klass == GIT_ERROR_NOMEMORY))
		return fail(err);
	kept->has_at = kept->has_blob = false;
	if (!is_intact)
		return 0;
	if (!packs->builder && begin_pack(packs, err) < 0)
		return -1;
	/* By the path, libgit2 finds the versions that differ little. */
	if (git_odb_write(&id, packs->waiting, content.data, content.size, GIT_OBJECT_BLOB) < 0 ||
	    git_packbuilder_insert(packs->builder, &id, path) < 0)
		return fail(err);
	free(kept->blob.data);
	kept->blob = (ProtobufCBinaryData){ BLOB_ID_SIZE, xzalloc(BLOB_ID_SIZE) };
	kept->has_blob = true;
	memcpy(kept->blob.data, id.id, BLOB_ID_SIZE);
	packs->waiting_bytes += content.size;
	return packs->waiting_bytes > PACK_BYTES ? new_packs_flush(packs, err) : 0;
}

int new_packs_install(struct new_packs *packs, struct error *err)
{
	AUTO_FD int store_fd = open_directory(AT_FDCWD, packs->store_path);
	AUTO_FD int fd = open_directory(AT_FDCWD, packs->path);

	packs->installed = names_in(packs->path);
	/* Backwards, so that each pack is there before its index. */
	for (size_t i = packs->installed.count; i-- > 0;)
		if (renameat(fd, packs->installed.items[i], store_fd, packs->installed.items[i]) <
		    0)
			return error_set(err, errno, "write to %s", packs->store_path);
	return fsync(store_fd) < 0 ? error_set(err, errno, "write to %s", packs->store_path) : 0;
}

void new_packs_remove_others(const struct new_packs *packs)
{
	AUTO_FD int store_fd = open_directory(AT_FDCWD, packs->store_path);
	struct strings names = names_in(packs->store_path);

	LIST_FOR_EACH (name, &names)
		if (!strings_search(&packs->installed, *name))
			unlinkat(store_fd, *name, 0);
}
