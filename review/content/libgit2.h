/*
 * libgit2 and the libraries that it brings take longer to load than a small apply takes, and most
 * applies call none of them. So the system's own libgit2 is loaded at its first call. A function
 * that is missing from the list below is an error when remand-review is linked.
 */
#pragma once

#include <git2.h>
#include <git2/sys/hashsig.h>
#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>

void libgit2_start(void);

#ifdef LOADS_LIBGIT2_LATE
/* If the library cannot be loaded, the process ends, as it would have at its start. */
void *libgit2_function(const char *name);

/* Each call site looks it up once, since some lie in loops over all lines or all pairs of files. */
#define LATE(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic found;                                                        \
		if (!found)                                                                        \
			found = libgit2_function(#name);                                           \
		(typeof(name) *)found;                                                             \
	})
#define git_diff_buffers LATE(git_diff_buffers)
#define git_error_last LATE(git_error_last)
#define git_hashsig_compare LATE(git_hashsig_compare)
#define git_hashsig_create LATE(git_hashsig_create)
#define git_hashsig_free LATE(git_hashsig_free)
#define git_ignore_add_rule LATE(git_ignore_add_rule)
#define git_ignore_path_is_ignored LATE(git_ignore_path_is_ignored)
#define git_libgit2_init LATE(git_libgit2_init)
#define git_libgit2_opts LATE(git_libgit2_opts)
#define git_mempack_new LATE(git_mempack_new)
#define git_merge_file LATE(git_merge_file)
#define git_merge_file_result_free LATE(git_merge_file_result_free)
#define git_odb_add_backend LATE(git_odb_add_backend)
#define git_odb_backend_pack LATE(git_odb_backend_pack)
#define git_odb_free LATE(git_odb_free)
#define git_odb_hash LATE(git_odb_hash)
#define git_odb_new LATE(git_odb_new)
#define git_odb_object_data LATE(git_odb_object_data)
#define git_odb_object_free LATE(git_odb_object_free)
#define git_odb_object_size LATE(git_odb_object_size)
#define git_odb_read LATE(git_odb_read)
#define git_odb_write LATE(git_odb_write)
#define git_oid_fromraw LATE(git_oid_fromraw)
#define git_oid_tostr LATE(git_oid_tostr)
#define git_packbuilder_free LATE(git_packbuilder_free)
#define git_packbuilder_insert LATE(git_packbuilder_insert)
#define git_packbuilder_new LATE(git_packbuilder_new)
#define git_packbuilder_write LATE(git_packbuilder_write)
#define git_patch_free LATE(git_patch_free)
#define git_patch_from_buffers LATE(git_patch_from_buffers)
#define git_patch_get_hunk LATE(git_patch_get_hunk)
#define git_patch_get_line_in_hunk LATE(git_patch_get_line_in_hunk)
#define git_patch_line_stats LATE(git_patch_line_stats)
#define git_patch_num_hunks LATE(git_patch_num_hunks)
#define git_patch_print LATE(git_patch_print)
#define git_repository_free LATE(git_repository_free)
#define git_repository_new LATE(git_repository_new)
#define git_repository_wrap_odb LATE(git_repository_wrap_odb)
#endif
