#include "jail/read_changes.h"

#include <fcntl.h>

#include "base/channel.h"
#include "base/path.h"
#include "base/quote.h"
#include "jail/home_points.h"
#include "jail/walls/live_mount.h"
#include "profiles/plan/live.h"

static const char *as_word(const char *path)
{
	return pool_keep(quote_for_shell(path));
}

static const struct live_read *live_read_around(const struct live_reads *reads, const char *path)
{
	LIST_FOR_EACH (read, &reads->held)
		if (read->mount->kind == MOUNT_HOST && *(path_below(path, read->mount->path) ?: ""))
			return read;
	return NULL;
}

static bool is_same_link(const struct mount *a, const struct mount *b)
{
	return a->kind == MOUNT_LINK && b->kind == MOUNT_LINK && streq(a->path, b->path) &&
	       streq(a->source, b->source);
}

/* A repeated grant is mounted again, since the jail may have moved the first, or lost it. */
static bool jail_lacks(const struct live_reads *reads, const struct mount *mount)
{
	const struct plan *running = reads->acquired->plan;

	if (mount->kind != MOUNT_HOST && mount->kind != MOUNT_LINK)
		return false;
	LIST_FOR_EACH (read, &reads->held)
		if (is_same_link(mount, read->mount))
			return false;
	return !is_same_link(mount, plan_mount_at(running, mount->path)) &&
	       !plan_mount_showing(running, mount->path) && !live_read_around(reads, mount->path);
}

/* Only what exists can be covered. */
static int make_own_directories(const struct plan *addition, struct error *err)
{
	LIST_FOR_EACH (directory, &addition->writes.directories) {
		AUTO_FD int fd = make_directories(AT_FDCWD, *directory, err);

		if (fd < 0)
			return -1;
	}
	return 0;
}

/* The last one takes its place in the list. */
static int detach(struct live_reads *reads, int init_fd, struct live_read *read, struct error *err)
{
	if (live_mount_detach(init_fd, read->fd, read->mount->path, err) < 0)
		return -1;
	fd_close(&read->fd);
	*read = reads->held.items[--reads->held.count];
	return 0;
}

/* Nothing can be mounted on a file that the host has deleted, as an editor's save does. */
static int detach_outdated(struct live_reads *reads, int init_fd, const char *path,
			   struct error *err)
{
	for (size_t i = reads->held.count; i-- > 0;) {
		struct live_read *read = &reads->held.items[i];
		struct stat granted, now;

		if (streq(read->mount->path, path) && fstat(read->fd, &granted) == 0 &&
		    lstat(path, &now) == 0 && !same_inode(&granted, &now) &&
		    detach(reads, init_fd, read, err) < 0)
			return -1;
	}
	return 0;
}

/* `coming` is about to be attached; or NULL. */
static void settle_mount_points(const struct live_reads *reads, const struct mount *coming)
{
	struct mounts live = { 0 };

	LIST_FOR_EACH (read, &reads->held)
		POOL_ADD(&live, *read->mount);
	if (coming)
		POOL_ADD(&live, *coming);
	home_points_settle(reads->acquired->plan, &live);
}

/* The links come first, so that a failure leaves nothing readable. */
static int attach_all(struct live_reads *reads, int init_fd, const struct plan *addition,
		      const char *given, struct error *err)
{
	static const enum mount_kind kinds[] = { MOUNT_LINK, MOUNT_HOST };

	ARRAY_FOR_EACH (kind, kinds)
		LIST_FOR_EACH (mount, &addition->mounts) {
			if (mount->kind != *kind || !jail_lacks(reads, mount))
				continue;
			if (detach_outdated(reads, init_fd, mount->path, err) < 0)
				return -1;
			settle_mount_points(reads, mount);

			int fd = live_mount_attach(init_fd, reads->acquired, addition, mount, err);

			if (fd < 0)
				return -1;
			POOL_ADD(&reads->held, (struct live_read){ mount, given, fd });
			POOL_ADD(&reads->ever, *mount);
		}
	return 0;
}

static int ask_for_restart(const char *obstacle, const char *given, JailReply *reply,
			   struct error *err)
{
	reply->has_needs_restart = reply->needs_restart = true;
	return error_set(err, 0,
			 "%s, so a running jail cannot be granted this path; start the jail again "
			 "with --read %s",
			 obstacle, as_word(given));
}

/* A wider grant, or one of the start, may miss what the host has replaced or added since. */
static int check_current(const struct live_reads *reads, int init_fd, const struct mount *mount,
			 JailReply *reply, struct error *err)
{
	const struct live_read *outer = live_read_around(reads, mount->path);
	const struct mount *giver =
		outer ? outer->mount : plan_mount_showing(reads->acquired->plan, mount->path);

	if ((mount->kind != MOUNT_HOST && mount->kind != MOUNT_LINK) || !giver ||
	    giver->kind != MOUNT_HOST)
		return 0;

	int is_current = live_mount_is_current(init_fd, mount, err);

	if (is_current)
		return is_current < 0 ? -1 : 0;
	reply->has_needs_restart = reply->needs_restart = true;
	return error_set(
		err, 0,
		"it has %s by an earlier grant, which does not follow the host "
		"there; to show the present state, %s",
		mount->path,
		outer ? pool_printf("repeat that: remand allow --read %s", as_word(giver->path))
		      : "start the jail again");
}

static int grant(struct live_reads *reads, int init_fd, const char *given, JailReply *reply,
		 struct error *err)
{
	const struct plan *running = reads->acquired->plan;

	if (streq(path_resolve(given).path, "/"))
		return ask_for_restart("/ is not beneath your home", given, reply, err);

	const struct plan *addition = plan_live_read(running, given, err);

	if (!addition)
		return -1;
	LIST_FOR_EACH (mount, &addition->mounts) {
		const char *obstacle =
			jail_lacks(reads, mount) ? plan_live_obstacle(running, mount) : NULL;

		if (obstacle)
			return ask_for_restart(obstacle, given, reply, err);
		if (check_current(reads, init_fd, mount, reply, err) < 0)
			return -1;
	}
	if (make_own_directories(addition, err) < 0)
		return -1;
	return attach_all(reads, init_fd, addition, given, err);
}

/* By its spelling too, since the host's path may lead elsewhere by now. A link shows nothing. */
static bool is_meant(const struct live_read *read, const char *given, const char *real)
{
	return read->mount->kind == MOUNT_HOST &&
	       (path_is_within(read->mount->path, real) ||
		path_is_within(read->mount->path, given) || path_is_within(read->given, given));
}

/* NULL unless its start gave the jail the path, or something in it. */
static char *describe_kept(const struct plan *running, const char *path)
{
	const struct mount *giver = plan_mount_showing(running, path);

	LIST_FOR_EACH (inner, &running->mounts)
		if (!giver && path_is_within(inner->path, path))
			giver = plan_mount_showing(running, inner->path);
	return giver ? pool_printf("it has had %s since its start%s%s, and keeps that; to go "
				   "without, start it again with --hide %s",
				   giver->path, giver->origin ? ", from " : "",
				   giver->origin ? origin_text(giver->origin) : "", as_word(path))
		     : NULL;
}

static int take_back(struct live_reads *reads, int init_fd, const char *given, JailReply *reply,
		     struct error *err)
{
	const struct plan *running = reads->acquired->plan;
	const char *real = path_resolve(given).path, *kept = describe_kept(running, real);
	size_t before = reads->held.count;
	struct strings notices = { 0 };

	for (size_t i = before; i-- > 0;)
		if (is_meant(&reads->held.items[i], given, real) &&
		    detach(reads, init_fd, &reads->held.items[i], err) < 0)
			return -1;
	reply->has_had_none = reply->had_none = reads->held.count == before;

	const struct live_read *outer = live_read_around(reads, real);

	if (outer)
		return error_set(err, 0,
				 "%s is part of a wider grant; to take that back: remand deny "
				 "--read %s",
				 real, as_word(outer->mount->path));
	if (reply->had_none)
		return kept ? error_set(err, 0, "%s", kept) : 0;
	if (kept)
		POOL_ADD(&notices, kept);
	if (running->nesting)
		POOL_ADD(&notices,
			 "with nesting, a process that has that directory open, or a sandbox "
			 "that the jail has built, can go on reading; to be sure, stop the jail");
	reply->notices = (char **)notices.items;
	reply->n_notices = notices.count;
	return 0;
}

void live_reads_change(struct live_reads *reads, int init_fd, const JailRequest__Change *change,
		       int peer_fd)
{
	const char *path = pool_printf("%s", change->subject);
	JailReply reply = JAIL_REPLY__INIT;
	struct error err;

	if (*path != '/')
		reply.refusal = "the path is not absolute";
	else if ((change->allows ? grant : take_back)(reads, init_fd, path, &reply, &err) < 0)
		reply.refusal = err.text;
	settle_mount_points(reads, NULL);
	channel_send(peer_fd, &reply.base, NULL);
}
