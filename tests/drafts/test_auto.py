"""Workspace auto: one shared draft, applied when a command ends and whenever it is quiet."""

import fcntl
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

from support.descendants import all_pids, eventually, look_at
from support.keepers import end_keepers, traced, worker_pid
from support.probes import profile, refusal
from support.side_by_side import LINES, edited, settled_jail, wait_until_shown
from support.terminals import finish, spawn
from support.world import REMAND, Shell, snapshot, until

AUTO = ("--workspace", "auto")


def contents(world):
    return {path: found[2] for path, found in snapshot(world.project).items() if found[0] != "dir"}


def arrives(world, files):
    """A snapshot can run into an apply."""
    def look():
        try:
            return contents(world)
        except FileNotFoundError:
            return None

    eventually(look, lambda seen: seen == files)


def test_auto_applies_all_that_is_ordinary_and_says_nothing(world):
    world.commit({"a": "a", "b": "b", ".gitignore": "out/\n"})

    done = world.remand("exec", *AUTO, "sh", "-c",
                        "echo A >a; rm b; git commit -qam jail; mkdir out; touch out/app; exit 3",
                        status=3)

    assert (done.stdout, done.stderr) == ("", "")
    assert sorted(snapshot(world.project)) == [".gitignore", "a", "out", "out/app"]
    assert world.git("log", "-1", "--format=%s") == "jail"
    assert world.git("status", "--porcelain") == ""


def test_auto_leaves_what_is_sensitive_in_a_draft_that_it_names(world):
    done = world.jail("touch plain .envrc", *AUTO)

    assert ".envrc" in done.stderr and "remand status -d auto" in done.stderr
    assert list(snapshot(world.project)) == ["plain"]
    done = world.jail("ls -A; touch later", *AUTO)
    assert (done.stdout, done.stderr) == (".envrc\nplain\n", "")
    assert sorted(snapshot(world.project)) == ["later", "plain"]
    assert world.changes("-d", "auto") == {".envrc": "added"}
    world.remand("apply", "-d", "auto", ".envrc")


def test_auto_leaves_a_conflict_and_applies_the_rest(world):
    world.write({"a": "a"})
    with world.running_jail(*AUTO) as jail:
        # While it is open, no apply can come before the host's save.
        jail.run("exec 3>a; echo jail >&3; sleep 999 >/dev/null & touch b")
        world.write({"a": "host"})

    assert (world.project / "a").read_text() == "host"
    assert (world.project / "b").exists()
    assert world.changes("-d", "auto") == {"a": "modified"}


def test_auto_neither_sees_nor_applies_another_draft(world):
    world.jail("touch held")
    world.jail("touch named", "-d", "auto-1")

    assert world.jail("ls; touch new", *AUTO).stdout == ""
    assert list(snapshot(world.project)) == ["new"]


@pytest.mark.parametrize("name", ["default", "work", "auto-1"])
def test_auto_is_refused_a_draft_of_review_even_once_that_is_empty(world, name):
    with world.running_jail("-d", name) as jail:
        assert "is for workspace review" in refusal(world, *AUTO, "-d", name)
        jail.run("touch held")
    world.remand("discard", "--no-undo", "-d", name)

    assert "is for workspace review" in refusal(world, *AUTO, "-d", name)
    world.jail("true", "-d", name)


def test_auto_is_refused_a_draft_with_changes_that_an_earlier_release_left(world):
    world.jail("touch held", "-d", "work")
    (draft,) = world.state.glob("projects/*/drafts/work")
    for verb in ["status", "discard"]:
        (draft / "workspace").unlink()
        world.remand(verb, "-d", "work")

        assert f"gc --undo -d work --project {world.project}" in refusal(world, *AUTO, "-d", "work")
    world.remand("gc", "--undo", "-d", "work")
    world.jail("touch new", *AUTO, "-d", "work")
    assert list(snapshot(world.project)) == ["new"]


def test_review_is_refused_a_draft_of_auto_which_other_jails_may_read(world):
    assert "is for workspace auto" in refusal(world, "-d", "auto")
    assert "is for workspace review" in refusal(world, *AUTO, "-d", "default")
    for name in ["auto", "work"]:
        world.jail("touch .envrc", *AUTO, "-d", name)

        assert "is for workspace auto" in refusal(world, "-d", name)
        for workspace in ["read-only", "ephemeral"]:
            world.jail("test -e .envrc", "--workspace", workspace, "-d", name)


def test_a_command_that_hides_other_paths_is_told_to_wait(world):
    world.write({"key": ""})
    with world.running_jail(*AUTO):
        assert "the draft auto: the jails that run on this draft hide other paths" in refusal(
            world, *AUTO, "--hide", "key")
    world.jail("! test -e key", *AUTO, "--hide", "key")


def test_auto_commands_at_once_lose_no_write(world):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: world.jail(f"mkdir -p d; echo {n} >d/{n}", *AUTO), range(24)))

    assert sorted(int(path.read_text()) for path in world.project.glob("d/*")) == list(range(24))


@pytest.mark.parametrize("script", ["true", "touch a", "mkfifo p", "git status; git diff; git gc"])
def test_auto_uses_one_draft_again_and_again(world, script):
    world.commit({"a": "a"})
    for _ in range(3):
        world.jail(f"touch a; {script}", *AUTO)

    assert [path.name for path in world.state.glob("projects/*/drafts/*")] == ["auto"]


def test_the_keeper_stays_through_an_apply_and_follows_the_host_afterwards(world):
    world.commit({"d/a": "1\n", "d/gone": ""})
    world.jail("echo 2 >>d/a; rm d/gone; mkdir new; echo 1 >new/b", *AUTO)
    worker = worker_pid(world)

    for text in "host\n", "again\n":
        with open(world.project / "new/b", "a") as file:
            file.write(text)
        done = world.jail("tail -1 new/b; echo jail | tee -a new/b d/gone >>d/a", *AUTO)
        assert (done.stdout, done.stderr) == (text, "")

    assert contents(world) == {"d/a": b"1\n2\njail\njail\n", "d/gone": b"jail\njail\n",
                               "new/b": b"1\nhost\njail\nagain\njail\n"}
    assert worker_pid(world) == worker
    world.remand("undo")
    assert (world.project / "d/a").read_text() == "1\n2\njail\n"


def waiting_review(jail):
    """The pid of the one that was started ahead, once it waits for its cue."""
    def find():
        return [it.pid for it in map(look_at, all_pids())
                if it and it.parent == jail.process.pid and it.name == "remand-review"]

    (pid,) = eventually(find)
    # The third argument of its poll is 1,000 ms. On a slow machine it may have left by then.
    eventually(lambda: "zombie" in Path(f"/proc/{pid}/status").read_text()
               or Path(f"/proc/{pid}/syscall").read_text().split()[3:4] == ["0x3e8"])
    return pid


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_command_is_applied_whatever_befalls_the_review_that_waits_for_it(world, fate):
    world.jail("touch first", *AUTO)
    with world.running_jail(*AUTO) as jail:
        jail.run("true")
        os.kill(waiting_review(jail), fate)
        jail.run("touch second")

    assert sorted(snapshot(world.project)) == ["first", "second"]


@pytest.mark.parametrize("script", [
    "git config core.hooksPath checks", "git config --global core.hooksPath checks",
    "echo sh ./checks/run >.envrc"], ids=["config", "global", "new name"])
def test_a_command_is_judged_by_what_the_host_has_at_its_end(world, script):
    world.commit({"checks/other": ""})
    world.jail("touch first", *AUTO)
    with world.running_jail(*AUTO) as jail:
        jail.run("true")
        waiting_review(jail)
        world.host("sh", "-c", script)
        jail.run("touch checks/run plain")

    assert (world.project / "plain").exists()
    assert world.changes("-d", "auto") == {"checks/run": "added"}


def test_a_command_is_judged_by_old_settings_that_are_moved_into_place(world):
    world.write({"used/config": "", "other/config": "[core]\nhooksPath = checks\n"}, world.outside)
    world.commit({"checks/other": ""})
    world.git("config", "include.path", world.outside / "used/config")
    world.jail("touch first", *AUTO)
    with world.running_jail(*AUTO) as jail:
        waiting_review(jail)
        (world.outside / "used").rename(world.outside / "unused")
        (world.outside / "other").rename(world.outside / "used")
        jail.run("touch checks/run plain")

    assert world.changes("-d", "auto") == {"checks/run": "added"}


@pytest.mark.thorough
def test_an_apply_that_had_to_wait_goes_by_what_git_ignores_afterwards(world):
    world.commit({"a": ""})
    world.write({".git/info/exclude": "tools/\n"})
    with ThreadPoolExecutor(1) as pool, world.running_jail(*AUTO) as jail:
        (project_state,) = world.state.glob("projects/*")
        turn = os.open(project_state, os.O_RDONLY)
        try:
            fcntl.flock(turn, fcntl.LOCK_EX)
            jail.run("mkdir tools; touch tools/.nvmrc plain")
            ending = pool.submit(jail.close)
            time.sleep(1)
            world.write({".git/info/exclude": ""})
        finally:
            os.close(turn)
        ending.result()

    assert (world.project / "plain").exists()
    assert not (world.project / "tools/.nvmrc").exists()


@pytest.mark.thorough
def test_a_review_that_is_not_needed_does_nothing_after_its_command_has_returned(world):
    (helper,) = Path(REMAND).parent.parent.glob("**/remand-review")
    marks = world.state / "written"
    world.jail("touch first", *AUTO)

    world.host("strace", "-fo", world.outside / "strace.log", "-P", helper, "-e",
               "inject=execve:delay_exit=1s", "sh", "-ec", '"$@"; rm -r "$0"', marks,
               REMAND, "exec", *AUTO, "true", env=world.traceable_env())

    assert not marks.exists()


def test_no_review_is_started_for_a_second_command_that_writes_nothing(world):
    log = world.outside / "strace.log"
    world.jail("touch first", *AUTO)
    world.jail("true", *AUTO)

    world.host("strace", "-fo", log, "-e", "execve", REMAND, "exec", *AUTO, "true",
               env=world.traceable_env())

    assert "remand-review" not in log.read_text()


@pytest.mark.thorough
@pytest.mark.parametrize("victim", ["review", "worker", None])
def test_a_command_that_starts_during_an_apply_waits_and_loses_nothing(world, victim):
    log = world.outside / "strace.log"
    world.commit({"a": "1\n"})
    with ThreadPoolExecutor(2) as pool:
        jail = Shell(world, AUTO)
        jail.run("true")
        # The first of these calls gives the host the file.
        with traced(jail.process.pid, log, "-f", "-P", world.project, "-e", "renameat2", "-e",
                    "inject=renameat2:signal=STOP:when=1"):
            jail.run("echo 2 >>a")
            ending = pool.submit(jail.close)
            text = eventually(log.read_text, lambda text: "stopped by SIGSTOP" in text)
        review = int(re.search(r"(\d+) +--- stopped by", text)[1])
        try:
            if victim == "worker":
                os.kill(worker_pid(world), signal.SIGKILL)
            second = pool.submit(world.jail, "echo 3 >>a", *AUTO)
            time.sleep(0.5)
            assert not second.done()
        finally:
            os.kill(review, signal.SIGKILL if victim == "review" else signal.SIGCONT)
        ending.result()

        assert ("rolled back" in second.result().stderr) == (victim == "review")
    assert contents(world) == {"a": b"1\n2\n3\n"}


def test_what_auto_applied_can_be_undone(world):
    world.write({"a": "a"})
    world.jail("rm a", *AUTO)

    world.remand("undo", "-d", "auto")

    assert (world.project / "a").read_text() == "a"


def test_what_was_undone_stays_held_and_is_named(world):
    world.commit({"a": "a"})
    world.jail("echo jail >a", *AUTO)
    world.remand("undo")

    assert "a (undone)" in world.jail("touch b; git commit -qam later", *AUTO).stderr
    assert contents(world) == {"a": b"a", "b": b""}
    assert world.git("log", "-1", "--format=%s") == "host commit"
    world.remand("apply", "-d", "auto")
    assert world.jail("echo again >a", *AUTO).stderr == ""
    assert contents(world)["a"] == b"again\n"


def test_a_commit_that_was_undone_stays_held(world):
    world.commit({"a": "a"})
    world.jail("git commit -q --allow-empty -m jail", *AUTO)
    world.remand("undo")

    assert "git's commits" in world.jail("touch b", *AUTO).stderr
    assert world.git("log", "-1", "--format=%s") == "host commit"


@pytest.mark.parametrize("has_server", [False, True])
def test_a_save_that_takes_back_an_applied_edit_is_named_once(world, has_server):
    old = "1\n2\n3\n4\n5\n"
    world.commit({"stale": old, "fresh": old, "other": ""})
    with world.running_jail(*AUTO) if has_server else nullcontext():
        world.jail("sed -i s/1/jail/ stale fresh", *AUTO)
        world.jail("echo jail >other", *AUTO)
        world.write({"stale": "1\n2\n3\n4\nhost\n", "fresh": "jail\n2\n3\n4\nhost\n"})

        (notice,) = world.jail("true", *AUTO).stderr.splitlines()

        assert "stale has been saved on the host without the edit" in notice
        assert Path(notice.split()[-1]).read_text() == "jail\n2\n3\n4\n5\n"
        assert contents(world)["stale"] == b"1\n2\n3\n4\nhost\n"
        assert world.jail("true", *AUTO).stderr == ""
        world.write({"fresh": old})
        assert "fresh has been saved" in world.jail("true", *AUTO).stderr


def test_a_jail_may_redo_what_it_took_back_though_the_host_has_moved_the_file_since(world):
    world.commit({"f": LINES})
    with settled_jail(world, *AUTO) as jail:
        world.jail("echo again >>f", *AUTO)
        world.jail("sed -i /again/d f", *AUTO)
        world.host("mv", "f", "away")
        world.jail("! test -e f", *AUTO)
        world.host("sh", "-ec", "sed -i 's/line 3$/host/' away; mv away f")
        wait_until_shown(jail, "f", edited(l3="host"))

        assert world.jail("echo again >>f", *AUTO).stderr == ""
    assert (world.project / "f").read_text() == edited(l3="host") + "again\n"


def test_an_undo_is_no_such_save(world):
    world.commit({"a": "a\n"})
    world.jail("echo jail >a", *AUTO)
    world.remand("undo")
    world.remand("discard", "-d", "auto")

    assert world.jail("true", *AUTO).stderr == ""


def test_auto_keeps_an_unfinished_rebase_whole(world):
    world.commit({"a": "1\n"})
    world.git("branch", "side")
    world.commit({"a": "2\n"})
    world.git("checkout", "-q", "side")
    world.commit({"a": "3\n"})

    done = world.jail("git rebase main", *AUTO, status=1)

    assert "unfinished" in done.stderr.splitlines()[-1]
    assert (world.project / "a").read_text() == "3\n"


def test_a_quiet_draft_is_applied_but_for_a_file_that_is_still_open(world):
    with world.running_jail(*AUTO) as jail:
        jail.run("mkfifo /tmp/go; (echo whole; read line </tmp/go) >slow & "
                 f"{until('test -s slow')}; echo a >quick; touch .envrc")
        arrives(world, {"quick": b"a\n"})

        jail.run("echo >/tmp/go")
        arrives(world, {"quick": b"a\n", "slow": b"whole\n"})


def test_what_an_editor_removes_again_leaves_the_host(world):
    """The directory is new, and in use, so that the deletions leave no whiteout."""
    with world.running_jail(*AUTO) as jail:
        jail.run("mkdir d; cd d; sleep 999 >/dev/null & echo 1 >f; cp f f~; ln -s me@here .#f")
        arrives(world, {"d/f": b"1\n", "d/f~": b"1\n", "d/.#f": "me@here"})

        jail.run("cd d; echo 2 >new; mv new f; rm f~ .#f")
    assert contents(world) == {"d/f": b"2\n"}


@pytest.mark.parametrize("ends", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_a_file_that_is_removed_while_it_is_being_applied_leaves_the_host(world, ends):
    log = world.outside / "strace.log"
    with world.running_jail(*AUTO) as jail:
        # The first of these calls gives the host the first file.
        with traced(jail.process.pid, log, "-f", "-P", world.project, "-e", "renameat2", "-e",
                    "inject=renameat2:signal=STOP:when=1"):
            jail.run("touch a lock saved.new; mkdir d; touch d/temporary")
            text = eventually(log.read_text, lambda text: "stopped by SIGSTOP" in text)
        try:
            jail.run("rm -r lock d; mv saved.new saved; ! test -e lock")
        finally:
            os.kill(int(re.search(r"(\d+) +--- stopped by", text)[1]), signal.SIGCONT)

        if not ends:
            arrives(world, {"a": b"", "saved": b""})
    assert sorted(snapshot(world.project)) == ["a", "saved"]


@pytest.mark.thorough
def test_a_stopped_launcher_holds_up_no_apply(world):
    with world.running_jail(*AUTO) as stopped, world.running_jail(*AUTO) as jail:
        os.kill(stopped.process.pid, signal.SIGSTOP)
        try:
            jail.run("touch new")
            arrives(world, {"new": b""})
        finally:
            os.kill(stopped.process.pid, signal.SIGCONT)


def test_what_a_quiet_apply_says_waits_for_the_end(world):
    world.commit({"a": "a"})
    world.host("sh", "-ec", "echo stashed >a; git stash -q")
    child = spawn(world, "run", *AUTO, "sh", "-ec",
                  "git stash drop -q; touch new .envrc; read line; echo ended")
    arrives(world, {"a": b"a", "new": b""})
    child.sendline("")

    before, _, after = finish(child)[0].partition("ended")

    assert "remand" not in before
    assert after.count("stays in git's list") == after.count(".envrc (sensitive)") == 1


@pytest.mark.thorough
def test_a_file_that_is_written_all_the_time_does_not_hold_up_a_save(world):
    with world.running_jail(*AUTO) as jail:
        jail.run("(while sleep 0.1; do echo line; done) >log & echo a >saved")

        arrives(world, {"saved": b"a\n"})


@pytest.mark.thorough
def test_nothing_is_started_while_nothing_changes(world):
    world.commit({"a": "a\n"})
    log = world.outside / "strace.log"
    script = ("exec 3>a; echo jail >&3; touch .envrc; echo opened; read line; "
              "exec 3>&-; touch new; read line")
    with subprocess.Popen(
            ["strace", "-fo", log, "-e", "execve", REMAND, "exec", *AUTO, "sh", "-ec", script],
            cwd=world.project, env=world.traceable_env(), stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, bufsize=0) as launcher:
        launcher.stdout.readline()
        world.write({"a": "host\n"})
        launcher.stdin.write(b"\n")
        arrives(world, {"a": b"host\n", "new": b""})
        time.sleep(5)
        settled = log.read_text()
        time.sleep(5)

        assert '"quiet"' in settled and log.read_text() == settled
        launcher.stdin.write(b"\n")


def test_tmp_outlasts_every_process_until_gc(world):
    world.jail("echo kept >/tmp/f; mkdir /tmp/closed; touch new; chmod 0 /tmp/closed /tmp", *AUTO)
    end_keepers(world)

    assert world.jail("cat /tmp/f; stat -c %a /tmp", *AUTO).stdout == "kept\n1777\n"
    assert world.jail("ls /tmp").stdout == ""
    assert world.jail("ls /tmp", *AUTO, "--project", world.outside, cwd=world.outside).stdout == ""
    with world.running_jail(*AUTO) as jail:
        world.remand("gc")
        jail.run("test -e /tmp/f")
    world.remand("gc")
    assert world.jail("ls /tmp", *AUTO).stdout == ""


def test_tmp_loses_its_largest_entries_past_the_limit(world):
    flags = (*AUTO, *profile(world, "limits: {tmp: 2M}"))

    done = world.jail("cd /tmp; mkdir d; head -c 1M /dev/zero | tee d/a d/b >small", *flags)

    assert "more than 2 MiB, so this was removed from it: d;" in done.stderr
    done = world.jail("ls /tmp", *flags)
    assert (done.stdout, done.stderr) == ("small\n", "")


def test_a_command_reaches_the_socket_that_another_has_in_tmp(world):
    python = "python3 -ISc 'import os, socket; s = socket.socket(socket.AF_UNIX); {}'"
    with world.running_jail(*AUTO) as jail:
        jail.run(python.format('s.bind("/tmp/s"); s.listen(); os.fork() or s.accept()')
                 + " >/dev/null")

        world.jail(python.format('s.connect("/tmp/s")'), *AUTO)


def test_a_project_in_tmp_is_mounted_whatever_an_earlier_command_left_there(world):
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        project, link = Path(top, "app"), Path(top, "link")
        project.mkdir()
        link.symlink_to(world.outside)
        flags = (*AUTO, "--project", project, "--read", link)

        world.jail(f"touch one; mv {top} /tmp/moved; ln -s /usr {top}", *flags, cwd=project)
        world.jail(f"touch two; test -d {link}/", *flags, cwd=project)
        world.jail(f"test -d {link}/", *flags, cwd=project)

        assert sorted(os.listdir(project)) == ["one", "two"]


def test_explain_and_ps_name_the_draft(world):
    assert 'the draft "auto"' in world.remand("explain", *AUTO).stdout
    assert world.changes("-d", "auto") == {}
    with world.running_jail(*AUTO):
        assert [jail["draft"] for jail in json.loads(world.remand("ps", "--json").stdout)] == [
            "auto"]
