"""A person and a jail edit the same files: by turns, on other lines, and from old copies."""

import os
import time

import pytest

from support.keepers import worker_stopped
from support.side_by_side import (
    LINES, conflicts, edited, save, settled_jail, wait_until_shown,
)

STATES = ["clean", "dirty", "untracked", "no repository", "converted"]


def prepare(world, state="clean"):
    if state == "converted":
        world.commit({".gitattributes": "f eol=crlf\n", "f": LINES})
        (world.project / "f").unlink()
        world.git("checkout", "f")
    elif state != "no repository":
        world.commit({"clean": {"f": LINES}, "dirty": {"f": "old\n"}, "untracked": {}}[state])
    if state in ("clean", "converted"):
        # Until the index is newer than the file, git does not believe its own entry.
        os.utime(world.project / ".git/index", (2e9, 2e9))
    else:
        world.write({"f": LINES})


def on_host(world, name="f"):
    return (world.project / name).read_text()


@pytest.mark.parametrize("state", STATES)
def test_an_edit_of_what_the_host_saved_or_touched_is_ordinary(world, state):
    prepare(world, state)
    world.write({"g": LINES})
    with settled_jail(world) as jail:
        world.host("sed", "-i", "3s/line 3/host/", "f")
        world.host("touch", "g")
        world.jail("true")
        jail.run("sed -i 's/line 20/jail/' f g")

        world.remand("apply")

    assert on_host(world) == edited(l3="host", l20="jail")
    assert on_host(world, "g") == edited(l20="jail")


@pytest.mark.parametrize("state", STATES)
def test_a_write_from_an_old_copy_is_a_conflict_that_says_so(world, state):
    prepare(world, state)
    with settled_jail(world) as jail:
        jail.run("cp f /tmp/old")
        world.host("sed", "-i", "3s/line 3/host/", "f")
        world.jail("true")
        jail.run("sed 's/line 20/jail/' /tmp/old >f")

        assert "takes back the host's edit" in world.remand("apply", status=1).stderr
        assert "host" not in jail.run("cat f")
        world.remand("apply", "--merge")

    assert on_host(world) == edited(l3="host", l20="jail")


@pytest.mark.parametrize("by_rename", [False, True])
@pytest.mark.parametrize("line", ["l3", "l19", "l21"])
def test_a_save_of_other_lines_is_merged_into_the_held_file(world, by_rename, line):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("sed -i 's/line 20/jail/' f")
        world.status()
        save(world, "f", edited(**{line: "host"}), by_rename)

        wait_until_shown(jail, "f", edited(l20="jail", **{line: "host"}))
        jail.run("sed -i 's/^jail$/jail again/' f")
        assert "host" not in [line[1:] for line in world.remand("diff").stdout.splitlines()
                              if line[0] in "+-"]
        world.remand("apply")

    assert on_host(world) == edited(l20="jail again", **{line: "host"})


def test_a_save_that_has_only_opened_the_file_when_a_scan_comes_by_is_merged(world):
    prepare(world)
    with settled_jail(world) as jail:
        with (world.project / "f").open("r+") as saving:
            jail.run("sed -i 's/line 20/jail/' f")
            assert conflicts(world) == {"f"}
            saving.write(edited(l3="host's"))

        wait_until_shown(jail, "f", edited(l20="jail", l3="host's"))


@pytest.mark.parametrize("then", ["status", "a jail"])
def test_it_is_merged_too_when_no_jail_runs(world, then):
    prepare(world)
    world.jail("sed -i 's/line 20/jail/' f")
    save(world, "f", edited(l3="host"))

    assert conflicts(world) == set() if then == "status" else "host" in world.jail("cat f").stdout
    # The next jail has seen only the merge, so whatever it does to that is meant.
    world.jail("sed -i '/host/d' f")
    world.remand("apply")

    assert on_host(world) == edited(l3="", l20="jail")


@pytest.mark.parametrize("applied", [False, True])
def test_a_write_from_before_a_merge_is_caught_also_after_a_touch_or_an_apply(world, applied):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("sed -i 's/line 20/jail/' f; cp f /tmp/old")
        world.status()
        save(world, "f", edited(l3="host"))
        wait_until_shown(jail, "f", edited(l3="host", l20="jail"))
        jail.run("touch f")
        world.remand("apply" if applied else "status")
        jail.run("sed 's/line 25/later/' /tmp/old >f")

    assert conflicts(world) == {"f"}
    assert "host" not in world.jail("cat f").stdout
    world.remand("apply", "--merge")
    assert on_host(world) == edited(l3="host", l20="jail", l25="later")


@pytest.mark.parametrize("touch", ["touch", "chmod +x"])
def test_a_touch_does_not_show_that_the_jail_has_read_a_merge(world, touch):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("sed -i 's/line 20/jail/' f; cp f /tmp/old")
        world.status()
        save(world, "f", edited(l3="host"))
        wait_until_shown(jail, "f", edited(l3="host", l20="jail"))
        jail.run(f"{touch} f")
        world.status()
        jail.run("sed 's/^line 3$/later/' /tmp/old >f")

        assert conflicts(world) == {"f"}


@pytest.mark.parametrize("then, expected", [
    ("sed 's/line 25/jail/' /tmp/old >f", {"f"}),
    ("sed -i 's/host/something else/' f", set()),
    ("sed -i '/host/d' f; echo host >>f", set()),
], ids=["a backup", "a rewrite", "a move"])
def test_after_a_good_write_only_an_old_copy_is_a_conflict(world, then, expected):
    prepare(world)
    with settled_jail(world) as jail:
        jail.run("cp f /tmp/old")
        save(world, "f", edited(l3="line 3\nhost"))
        jail.run("sed -i 's/line 20/try/' f")
        assert conflicts(world) == set()

        jail.run(then)

        assert conflicts(world) == expected


def test_overwrite_takes_a_revert_that_was_meant(world):
    prepare(world)
    with settled_jail(world) as jail:
        save(world, "f", edited(l3="host"))
        # A write in the same tick of the file system's clock counts as made before the save.
        jail.run("sleep 0.02; git checkout f")

        assert "has put back" in world.remand("apply", status=1).stderr
        assert jail.run("cat f") == LINES
        world.remand("apply", "--overwrite")

    assert on_host(world) == LINES


def test_a_jail_can_mend_its_stale_write(world):
    prepare(world)
    with settled_jail(world) as jail:
        save(world, "f", edited(l3="host"))
        jail.run("git show HEAD:f | sed 's/line 20/jail/' >f")
        assert conflicts(world) == {"f"}

        jail.run("sed -i 's/line 3$/host/' f")

        assert conflicts(world) == set()


def test_the_same_lines_are_a_conflict_until_the_host_takes_its_edit_back(world):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("sed -i 's/line 20/jail/' f")
        world.status()
        save(world, "f", edited(l20="host"))

        assert "the same lines" in world.remand("apply", "--merge", status=1).stderr
        assert jail.run("cat f") == edited(l20="jail")
        save(world, "f", edited(l3="host"))
        wait_until_shown(jail, "f", edited(l3="host", l20="jail"))


@pytest.mark.parametrize("source, is_conflict", [("f", False), ("/tmp/old", True)])
def test_an_edit_of_the_hosts_own_line_is_told_by_its_words(world, source, is_conflict):
    prepare(world)
    with settled_jail(world) as jail:
        jail.run("cp f /tmp/old")
        save(world, "f", edited(l3="total = price * count"))
        jail.run(f"sed '3s/$/ + tax/' {source} >/tmp/new; cat /tmp/new >f")

        assert bool(conflicts(world)) == is_conflict


def test_an_overlap_needs_a_word_of_the_hosts(world):
    prepare(world)
    with settled_jail(world) as jail:
        save(world, "f", edited(l3="line line"))
        jail.run("git show HEAD:f | sed 's/line 3$/line line line/' >f")

        assert conflicts(world) == {"f"}


def test_a_write_from_before_the_host_took_back_its_own_edit_is_caught(world):
    prepare(world)
    # As long as git's version, so that only the times tell them apart.
    save(world, "f", edited(l3="mine 3"))
    with settled_jail(world) as jail:
        jail.run("cp f /tmp/old")
        save(world, "f", LINES)
        jail.run("sed 's/line 20/jail/' /tmp/old >f")

        assert conflicts(world) == {"f"}


def test_a_later_session_is_not_tested_against_the_last_ones_versions(world):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("sed -i 's/line 20/jail/' f")
        world.status()
        save(world, "f", edited(l3="host"))
        wait_until_shown(jail, "f", edited(l3="host", l20="jail"))
        world.jail("true")

    world.jail("sed -i 's/host/line 3/' f")

    assert conflicts(world) == set()


def test_a_write_from_a_version_between_two_saves_is_caught(world):
    prepare(world)
    with settled_jail(world) as jail:
        save(world, "f", edited(l3="for a while"))
        world.status()
        jail.run("cp f /tmp/old")
        save(world, "f", edited(l10="host"))
        jail.run("sed 's/line 20/jail/' /tmp/old >f")

        assert conflicts(world) == {"f"}
        world.remand("apply", "--merge")

    assert on_host(world) == edited(l10="host", l20="jail")


@pytest.mark.parametrize("source, status", [("/tmp/old", 1), ("f", 0)])
def test_a_missed_version_is_no_matter_to_a_write_from_after_a_later_save(world, source, status):
    prepare(world)
    with settled_jail(world) as jail:
        with worker_stopped(world):
            save(world, "f", edited(l3="for a while"))
            # To a worker that was awake, the saves of a tenth of a second are one.
            jail.run("cp f /tmp/old; sleep 0.11")
            save(world, "f", LINES)
        world.status()
        save(world, "f", edited(l10="later"))
        world.jail("true")
        jail.run(f"sed 's/line 20/jail/' {source} >new; mv new f")

        world.remand("apply", status=status)


def test_a_version_that_a_stalled_worker_missed_makes_a_conflict(world):
    prepare(world)
    with settled_jail(world) as jail:
        with worker_stopped(world):
            save(world, "f", edited(l3="for a while"))
            # To a worker that was awake, the saves of a tenth of a second are one.
            jail.run("cp f /tmp/old; sleep 0.11")
            save(world, "f", LINES)
        world.status()
        jail.run("sed 's/line 20/jail/' /tmp/old >f")

        assert "may lack that edit" in world.remand("apply", status=1).stderr


@pytest.mark.parametrize("state", ["clean", "dirty"])
def test_a_save_just_after_the_jails_write_is_merged(world, state):
    prepare(world, state)
    with settled_jail(world) as jail:
        with worker_stopped(world):
            jail.run("echo jail >>f; sleep 0.02")
            save(world, "f", edited(l3="host"))

        wait_until_shown(jail, "f", edited(l3="host") + "jail\n")
        assert conflicts(world) == set()


def test_a_merge_waits_for_a_file_that_the_jail_has_open_for_writing(world):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("mkfifo /tmp/go /tmp/open\n"
                 "(echo one; : >/tmp/open; cat /tmp/go; echo two) >>f 2>&1 & cat /tmp/open")
        world.status()
        save(world, "f", edited(l3="host"))
        world.jail("true")
        assert conflicts(world) == {"f"}

        jail.run(": >/tmp/go")

        wait_until_shown(jail, "f", edited(l3="host") + "one\ntwo\n")


def test_no_append_of_the_jails_is_lost_among_merges(world):
    prepare(world)
    with world.running_jail() as jail:
        jail.run("echo 0 >>f")
        world.status()
        jail.run("(n=0; until test -e /tmp/stop; do echo $((n += 1)) >>f; sleep 0.002; done\n"
                 "echo $n >/tmp/count) >/dev/null 2>&1 &")
        for number in range(10):
            save(world, "f", edited(l3=f"host {number}"))
            world.status()
        count = int(jail.run("touch /tmp/stop; until test -s /tmp/count; do sleep 0.01; done\n"
                             "cat /tmp/count"))
        world.remand("apply")

    assert on_host(world) == edited(l3="host 9") + "".join(f"{n}\n" for n in range(count + 1))


def test_a_file_that_the_host_made_in_a_new_directory_can_be_edited(world):
    prepare(world)
    with settled_jail(world) as jail:
        # A worker that is still busy cannot know what it has missed in there.
        world.status()
        world.write({"d/e/new": LINES})
        wait_until_shown(jail, "d/e/new", LINES)
        jail.run("echo jail >>d/e/new")

        world.remand("apply")

    assert on_host(world, "d/e/new") == LINES + "jail\n"


@pytest.mark.parametrize("script, expected", [
    ("mv d/f g", set()), ("mv d/f g; echo more >>g", set()), ("mv d e", set()),
    ("rm d/f", {"d/f"}), ("rm -r d", {"d/f"}), ("echo other words >d/f", {"d/f"}),
    ("git show HEAD:d/f >g; rm d/f", {"d/f"}),
])
def test_a_saved_file_may_be_renamed_but_not_dropped_unasked(world, script, expected):
    world.commit({"d/f": LINES})
    with settled_jail(world) as jail:
        save(world, "d/f", edited(l3="host"))
        world.jail("sleep 0.02")
        jail.run(script)

        assert conflicts(world) == expected


@pytest.mark.parametrize("script, expected", [("cp /tmp/old f", {"f"}), ("echo new >f", set())])
def test_to_bring_back_what_the_host_deleted_is_a_conflict(world, script, expected):
    prepare(world)
    with settled_jail(world) as jail:
        jail.run("cp f /tmp/old")
        (world.project / "f").unlink()
        wait_until_shown(jail, "f", "")
        jail.run(script)

        assert conflicts(world) == expected


def test_a_new_file_in_a_directory_that_the_jail_moved_shows_once_that_is_applied(world):
    world.commit({"d/f": LINES})
    with settled_jail(world) as jail:
        jail.run("mv d e")
        world.status()
        world.write({"d/new": "mine\n"})

        world.remand("apply")

        wait_until_shown(jail, "d/*", "mine\n")
        assert world.changes() == {}


def test_a_write_that_takes_back_a_mode_is_a_conflict(world):
    prepare(world)
    with settled_jail(world) as jail:
        jail.run("cp -p f old")
        (world.project / "f").chmod(0o755)
        world.jail("true")
        jail.run("echo jail >>old; mv old f")

        assert conflicts(world) == {"f"}


def test_what_git_ignores_is_never_merged_unasked(world):
    world.commit({".gitignore": "bundle\n", "bundle": LINES})
    world.jail("sed -i 's/line 20/jail/' bundle")
    save(world, "bundle", edited(l3="host"))

    assert conflicts(world) == {"bundle"}
    assert world.jail("cat bundle").stdout == edited(l20="jail")


@pytest.mark.parametrize("jail, host, merged", [
    ("a\nB\nc\n", "a\nb\nnew\nc\n", "a\nB\nnew\nc\n"),
    ("a\nc\n", "a\nb\nC\n", "a\nC\n"),
    ("a\nb\nx\nc\n", "a\nb\ny\nc\n", None),
    ("a\nb\nx\nc\n", "a\nb\nx\nC\n", None),
    ("a\nb\nC\n", "a\nb\nc\nd\n", None),
    ("all new\n", "first\na\nb\nc\n", None),
    ("a\nb\nC", "a\nb\nc\nd\n", None),
    ("a 1\nb 1\nc\n", "a\nnew\nb\nc\n", "a 1\nnew\nb 1\nc\n"),
    ("A\nB\nc\n", "a\nnew\nb\nc\n", None),
    ("a\nx\nc\n", "a\nb\nx\nc\n", None),
    ("a\nb 1\nx\nc\n", "a\nb\ny\nc\n", None),
    ("a\nB\nx\nc\n", "a\nb\ny\nc\n", None),
    ("x\na 1\nb\nc\n", "a\nb 1\nc\n", "x\na 1\nb 1\nc\n"),
])
def test_neighbouring_edits_are_merged_only_where_the_order_is_plain(world, jail, host, merged):
    world.write({"f": "a\nb\nc\n"})
    world.jail("cat >f", input=jail)
    save(world, "f", host)

    world.remand("apply", status=0 if merged else 1)

    assert on_host(world) == (merged or host)


@pytest.mark.parametrize("act", ["commit", "pull", "stash"])
def test_a_commit_in_the_jail_follows_the_hosts_commit_pull_or_stash(world, act):
    prepare(world)
    if act == "pull":
        world.git("clone", "-q", ".", world.outside / "other")
        world.write({"f": edited(l3="host")}, world.outside / "other")
        world.git("commit", "-qam", "theirs", cwd=world.outside / "other")
    elif act == "stash":
        save(world, "f", edited(l3="host"))
    with world.running_jail() as jail:
        jail.run("sed -i 's/line 20/jail/' f; git status --short")
        world.status()
        if act == "commit":
            save(world, "f", edited(l3="host"))
        world.git(*{"commit": ["commit", "-qam", "mine"], "stash": ["stash", "-q"],
                    "pull": ["pull", "-q", world.outside / "other"]}[act])
        expected = edited(l20="jail") if act == "stash" else edited(l3="host", l20="jail")

        world.jail("true")
        assert jail.run("cat f") == expected
        jail.run("git commit -qam agent")
        world.remand("apply")

    assert world.git("show", "HEAD:f") + "\n" == on_host(world) == expected
    assert world.git("status", "--short") == ""


def test_an_applied_file_does_not_follow_the_host_into_half_a_save(world):
    prepare(world)
    with settled_jail(world) as jail:
        jail.run("echo jail >>f")
        world.remand("apply")
        with open(world.project / "f", "w") as half:
            world.jail("true")
            seen = jail.run("cat f")
            # A machine that is this slow has been shown a file that stays empty.
            assert seen == LINES + "jail\n" or time.time() > os.stat(half.name).st_ctime + 1
            half.write("whole\n")

        wait_until_shown(jail, "f", "whole\n")


def test_the_host_may_replace_its_own_edit_after_an_apply(world):
    prepare(world)
    with settled_jail(world) as jail:
        jail.run("sed -i 's/line 20/jail/' f")
        world.status()
        save(world, "f", edited(l3="first"))
        world.remand("apply")
        save(world, "f", edited(l3="second", l20="jail"))
        world.jail("true")
        jail.run("sed -i 's/jail/rewritten/' f")

        world.remand("apply")

    assert on_host(world) == edited(l3="second", l20="rewritten")
