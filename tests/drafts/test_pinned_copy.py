"""The copy that --pin makes: what it has, what it lacks, and how it fails."""

import os
import signal
import subprocess

import pytest

from support.descendants import eventually
from support.disks import Disks, DiskWorld
from support.terminals import finish, spawn
from support.world import REMAND, TIMEOUT, snapshot

DETAILS = "find . -mindepth 1 ! -type s -printf '%p %y %m %T@ %l\\n' | sort"


def copies(world):
    return list(world.state.glob("projects/*/drafts/*/**/pin"))


def stored(world, text):
    return world.host("grep", "-rl", text, world.state, "-D", "skip", status=None).stdout


def test_it_keeps_modes_times_links_and_holes(world):
    world.write({"a": "a\n", "closed/b": "b\n", ".git/index.lock": ""})
    world.host("sh", "-ec", """
        chmod 751 a; ln a twin; ln -s /nowhere link; mkfifo fifo; mkdir empty; chmod 550 closed
        truncate -s 4G sparse; echo end >>sparse; touch -hd 2001-02-03 a link empty
        python3 -ISc 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'""")
    on_host = world.host("sh", "-c", DETAILS).stdout.splitlines()
    assert world.jail(DETAILS, "--pin").stdout.splitlines() == [
        line for line in on_host if "index.lock" not in line]
    assert world.jail("tail -c4 sparse; cat twin").stdout == "end\na\n"
    assert (copies(world)[0] / "project/sparse").stat().st_blocks < 1000
    assert copies(world)[0].stat().st_mode & 0o077 == 0


def test_what_cannot_be_read_is_named_and_left_alone(world):
    world.write({"d/a": "", "d/shut": "", "room/x": ""})
    world.host("chmod", "0", "d/shut", "room")
    done = world.jail("find . -type f; rm -r d", "--pin")
    assert done.stdout == "./d/a\n" and "could not be read: d/shut, room" in done.stderr
    world.remand("apply")
    assert os.listdir(world.project / "d") == ["shut"]


def test_what_is_hidden_is_not_copied(world):
    world.write({".env": "s3cret", "keys/a.pem": "s3cret", "target": "s3cret", "open": "plain"})
    world.host("ln", "-s", "target", "link")
    hide = ("--hide", ".env", "--hide", "*.pem", "--hide", "link")
    assert world.jail("find . ! -type d", "--pin", *hide).stdout == "./open\n"
    assert stored(world, "plain") and not stored(world, "s3cret")
    world.jail("test ! -e .env; echo mine >.env")
    assert world.status()["changes"][0]["conflict"]


@pytest.mark.parametrize("pattern", ["*.pem", "keys/*.pem", "~/src/*/keys/a.p?m", "link"])
def test_a_later_jail_hides_what_only_the_copy_still_has(world, pattern):
    world.write({"keys/a.pem": "s3cret"})
    world.host("ln", "-s", "keys/a.pem", "link")
    world.jail("cat keys/a.pem", "--pin")
    world.host("rm", "-r", "keys", "link")
    world.jail("test ! -e keys/a.pem", "--hide", pattern)
    world.jail("cat keys/a.pem")


@pytest.mark.parametrize("pattern", ["keys", "keys/a.pem", "keys/*.pem"])
@pytest.mark.parametrize("place", ["../vault", "vault"])
def test_a_later_jail_hides_what_the_host_has_moved_behind_a_link(world, pattern, place):
    world.write({"keys/a.pem": "s3cret"})
    world.jail("true", "--pin")
    world.host("sh", "-ec", f"mv keys {place}; ln -s {place} keys")
    world.jail("! grep -r s3cret .", "--hide", pattern)
    assert world.changes() == {}


@pytest.mark.parametrize("pattern", ["keys/a.pem", "keys/*.pem"])
def test_a_later_jail_hides_what_lies_behind_a_link_of_the_copys(world, pattern):
    world.write({"vault/a.pem": "s3cret"})
    world.host("ln", "-s", "vault", "keys")
    world.jail("true", "--pin")
    world.host("sh", "-ec", "rm keys; mv vault keys")
    world.jail("! grep -r s3cret .", "--hide", pattern)


@pytest.mark.parametrize("move, old", [
    ("mv conf/key vault/key", "conf/key"), ("mv conf vault/conf", "conf"),
    ("mv conf/key vault/key; echo example >conf/key", "conf/key"), ("mv conf etc", "conf/key"),
    ("mv conf/key vault/key; chmod 400 vault/key", "conf/key"),
    ("mv conf vault/conf; sleep 0.02; mkdir conf; touch vault/conf/new", "conf"),
])
def test_a_file_that_was_moved_to_a_hidden_path_is_not_shown_by_its_old_name(world, move, old):
    world.write({"conf/key": "s3cret", "vault/other": "hidden", "a": "s3cre7"})
    world.host("touch", "-r", "conf/key", "vault/other", "a")
    hide = ("--hide", "vault", "--hide", "etc/key")
    world.jail("cat conf/key", "--pin", *hide)
    world.host("sh", "-ec", f"{move}; rm a")

    assert "has it as conf/key" in world.jail("true", *hide, status=125).stderr
    world.jail("! grep -r s3cret . && cat a", *hide, "--hide", old)


def test_a_copy_at_a_hidden_path_leaves_the_original_in_view(world):
    world.write({"a": "text"})
    world.jail("true", "--pin")
    world.host("sh", "-ec", "cp -p a copy; ln a link")
    world.jail("cat a", "--hide", "copy", "--hide", "link")


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_builds_copy_of_a_file_that_the_host_then_edits_is_no_move(world, when):
    world.commit({"src/a": "one", ".gitignore": "build"})
    build = "sleep 0.02; mkdir build; cp -p src/a build; sleep 0.02"
    world.host("sh", "-ec", build if when == "before" else "true")
    world.jail("true", "--pin", "--hide", "build")
    world.host("sh", "-ec", build if when == "after" else "touch build/log")
    world.write({"src/a": "two"})
    assert world.jail("cat src/a", "--hide", "build").stdout == "one"


def test_a_touch_lets_a_jail_read_the_old_name_of_a_tracked_file(world):
    """Which cannot be hidden."""
    world.commit({"a": "text"})
    world.jail("true", "--pin")
    world.host("mv", "a", "b")
    assert "or touch" in world.jail("true", "--hide", "b", status=125).stderr
    world.host("touch", "b")
    world.jail("cat a", "--hide", "b")


def test_no_merge_undo_or_fork_brings_a_hidden_file_into_the_copy(world):
    world.write({".env": "s3cret\n"})
    world.jail("true", "--pin", "--hide", ".env")
    world.jail("echo jail >.env; echo >held")
    for way, status in ("--markers", 1), ("--overwrite", 0):
        world.remand("apply", way, ".env", status=status)
        world.jail("! grep -r s3cret .")
        world.remand("undo")
    world.remand("fork", "twin")
    for draft in "default", "twin":
        world.remand("discard", "-d", draft, ".env")
        world.jail("test ! -e .env", "-d", draft)


def test_what_is_hidden_in_a_git_directory_outside_is_not_copied(world):
    world.commit({"a": ""})
    token = world.project / ".git/token"
    token.write_text("s3cret")
    world.git("worktree", "add", "-q", "../side")
    side = world.project.parent / "side"
    world.jail(f"git status; ! grep s3cret {token}", "--pin", "--hide", token, cwd=side)
    assert not stored(world, "s3cret")
    world.remand("discard", cwd=side)


def among_mounts(world, mounts, script, **options):
    inner = ["unshare", f"--map-user={os.getuid()}", f"--map-group={os.getgid()}", "sh", "-ec"]
    return world.host("unshare", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc",
                      "sh", "-ec", mounts + '; exec "$@"', "sh", *inner, script, **options)


def test_a_project_with_a_mount_is_refused_with_this_cure_and_is_copied(world):
    world.write({"a": "a\n", "data/covered": "", "proc/covered": "", "alias/covered": ""})
    world.write({"keys/id": "s3cret"}, world.outside)
    done = among_mounts(
        world,
        f"mount -t tmpfs disk data; echo in >data/x; mount -t proc proc proc; "
        f"mount --bind {world.outside}/keys alias",
        f"""! remand exec true
        remand exec -q --pin --hide {world.outside}/keys sh -c 'find . -type f | sort; echo j >a'
        remand exec -q cat data/x; remand apply; remand gc""")
    assert "mounted inside the project" in done.stderr and "--pin" in done.stderr
    assert done.stdout.startswith("./a\n./data/x\nin\n")
    assert (world.project / "a").read_text() == "j\n"


def test_another_groups_file_can_be_written_and_keeps_its_group(world):
    others = set(os.getgroups()) - {os.getgid()}
    if not others:
        pytest.skip("the user has no secondary group")
    world.write({"theirs": "a\n"})
    os.chown(world.project / "theirs", -1, min(others))
    world.jail("! (echo j >>theirs)")
    world.jail("echo j >>theirs", "--pin")
    world.remand("apply")
    assert (world.project / "theirs").read_text() == "a\nj\n"
    assert (world.project / "theirs").stat().st_gid == min(others)


def test_a_full_disk_leaves_the_draft_as_it_was(tmp_path):
    world = DiskWorld(tmp_path)
    world.state.mkdir(parents=True)
    world.disks = Disks(world.state, options="size=4m,mode=700")
    try:
        world.write({"a": "a\n", "large": b"x" * (8 << 20)})
        refusal = world.jail("true", "--pin", status=125).stderr
        assert "was not pinned" in refusal and "--hide" in refusal
        assert not world.host("find", world.state, "-name", "pin").stdout
        world.jail("test -e a", "--pin", "--hide", "large")
    finally:
        world.close()


class HeldCopy:
    """A start whose copy waits at the file `slow`, on which this has a lease."""

    def __init__(self, world):
        world.write({"slow": "slow\n"})
        self.holder = subprocess.Popen(["python3", "-ISc", """if True:
            import fcntl, os, signal, sys
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
            fcntl.fcntl(os.open("slow", os.O_WRONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)
            print(flush=True)
            signal.sigwait([signal.SIGIO])
            print(flush=True)
            sys.stdin.read()"""], cwd=world.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holder.stdout.readline()

    def wait_until_reached(self):
        assert self.holder.stdout.readline()

    def release(self):
        self.holder.communicate()


def start(world, script):
    return subprocess.Popen(
        [REMAND, "exec", "-q", "--pin", "sh", "-ec", script], cwd=world.project,
        env=world.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)


def test_two_starts_share_one_copy_which_has_what_changed_meanwhile(world):
    world.write({"a": "old\n", "b/x": "b\n", "c/x": "c\n", "gone": ""})
    world.host("touch", "-d", "2001-02-03", "b/x")
    held = HeldCopy(world)
    starts = [start(world, "stat -c %i slow") for _ in range(2)]
    held.wait_until_reached()
    world.host("sh", "-ec", "echo new >a; rm gone; mv b t; mv c b; mv t c; echo >added")
    held.release()
    assert len({each.communicate(timeout=TIMEOUT)[0] for each in starts}) == 1
    assert [each.returncode for each in starts] == [0, 0]
    assert snapshot(copies(world)[0] / "project") == snapshot(world.project)


def test_an_interrupted_copy_leaves_nothing(world):
    world.write({"a": "old\n", "z": ""})
    held = HeldCopy(world)
    launcher = start(world, "true")
    held.wait_until_reached()
    launcher.send_signal(signal.SIGINT)
    launcher.communicate(timeout=TIMEOUT)
    held.release()
    assert "pinned" not in world.status()
    eventually(lambda: not copies(world))


def test_a_long_copy_shows_its_progress_on_a_terminal(world):
    held = HeldCopy(world)
    child = spawn(world, "exec", "--pin", "true")
    child.expect("Copying the project: 0 files")
    held.release()
    assert finish(child)[1] == 0
