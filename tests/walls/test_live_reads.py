"""remand allow --read and deny --read, for a jail that runs."""

import json
import os
import socket
import subprocess

import pytest

from support.probes import AS_ROOT, PROBE, init_of, profile
from support.world import REMAND, TIMEOUT, TOOLS, snapshot

PROBING = ("--read", TOOLS)


def probe(jail, *act):
    return jail.run(" ".join(map(str, (PROBE, *act)))).strip()


def allow(world, path, *flags, **options):
    return world.remand("allow", "--read", path, *flags, **options)


def deny(world, path, *flags, **options):
    return world.remand("deny", "--read", path, *flags, **options)


@pytest.mark.parametrize("flags", [(), ("--nesting",), ("--workspace", "none", "--home", "fresh")])
def test_a_path_is_granted_read_only_and_taken_back(world, flags):
    # The second lies beside the project, where a jail can make nothing.
    files = {"docs/api/a": "one", "src/lib/b": "two", "notes.txt": "three"}
    paths = ["~/docs/api", "../lib", world.home / "notes.txt"]
    world.write({**files, "docs/private": ""}, world.home)
    with world.running_jail(*PROBING, *flags) as jail:
        assert {probe(jail, "read", f"~/{name}") for name in files} == {"ENOENT"}

        for path in paths:
            assert "in 1 running jail" in allow(world, path).stdout
        assert jail.run("cd; cat " + " ".join(files)) == "onetwothree"
        assert {probe(jail, "write", f"~/{name}") for name in files} == {"EROFS"}
        assert probe(jail, "read", "~/docs/private") == "ENOENT"
        assert "none" in flags or probe(jail, "create", "~/src/new") == "EROFS"
        jail_id = json.loads(world.remand("ps", "--json").stdout)[0]["id"]
        assert world.remand("attach", jail_id, "cat", world.home / "notes.txt").stdout == "three"

        for path in paths:
            done = deny(world, path)
            assert "in 1 running jail" in done.stdout
            assert ("stop the jail" in done.stderr) == ("--nesting" in flags)
        assert jail.run("cd; find docs src/lib notes.txt -type f -size +0 2>/dev/null || :") == ""
        assert "No running jail had" in deny(world, "~/docs/api").stdout


def test_only_the_chosen_jails_get_it_and_no_jail_can_ask(world):
    world.write({"docs/a": "one"}, world.home)
    own_files = ("--read", os.path.dirname(os.path.dirname(REMAND)))
    with world.running_jail(*own_files) as jail, world.running_jail("-d", "two") as other:
        jail.run(f"mkdir ~/docs; {REMAND} allow --read ~/docs | grep 'No jail'")
        assert "2 running jails" in allow(world, "~/.gitconfig").stdout
        allow(world, "~/docs", "-d", "two")

        assert (jail.run("ls ~/docs"), other.run("ls ~/docs")) == ("", "a\n")
        assert world.jail("ls ~/docs").stdout == ""


def test_what_is_hidden_stays_so_also_if_it_is_newer_than_the_jail(world):
    world.write({"docs/a": "one", "docs/keys/k": "secret", ".config/tool/rc": "two"}, world.home)
    hiding = profile(world, "files: {hide: [~/docs/keys, '~/docs/**/*.pem']}")
    with world.running_jail(*PROBING, *hiding) as jail:
        world.write({"docs/deep/new.pem": "secret"}, world.home)
        for path in "~/docs/keys/k", "~/docs/deep/new.pem":
            assert "test.yaml:1" in allow(world, path, status=1).stderr
        for path in world.config, world.state / "jails":
            assert "never visible" in allow(world, path, status=1).stderr

        for path in "~/docs", "~/.config", "~/.local":
            allow(world, path)
        assert jail.run("cat ~/docs/a ~/.config/tool/rc") == "onetwo"
        assert jail.run(f"find ~/docs/keys {world.config} {world.state} -mindepth 1") == ""
        assert probe(jail, "read", "~/docs/deep/new.pem") == "EACCES"


def test_a_secrets_file_stays_outside(world):
    world.write({"docs/a": "one", "docs/token": "made-up-value"}, world.home)
    secret = profile(world, "secrets: [{env: KEY, from: 'file:~/docs/token', hosts: a.test}]")
    with world.running_jail(*PROBING, *secret) as jail:
        assert "hides it" in allow(world, "~/docs/token", status=1).stderr
        allow(world, "~/docs")

        assert probe(jail, "read", "~/docs/a") == "OK"
        assert probe(jail, "read", "~/docs/token") == "EACCES"


def test_a_configuration_that_is_made_later_is_not_shown(world):
    world.write({".config/tool/rc": ""}, world.home)
    with world.running_jail() as jail:
        allow(world, "~/.config")
        world.remand("deny", "--save", "a.test")

        assert jail.run("cd ~/.config; find . -type f") == "./tool/rc\n"


@pytest.mark.parametrize("flags, then", [(("--nesting",), "OK"), ((), "EACCES")])
def test_only_with_nesting_is_what_was_taken_back_read_from_inside(world, flags, then):
    world.write({"docs/a": "one"}, world.home)
    with world.running_jail(*PROBING, *flags) as jail:
        allow(world, "~/docs")
        jail.process.stdin.write(b"cd ~/docs\n")
        assert probe(jail, "read", "a") == "OK"
        deny(world, "~/docs")

        assert probe(jail, "read", "a") == then


@pytest.mark.parametrize("flags", [("--nesting",), ()])
def test_taking_back_uncovers_nothing_for_a_process_that_stays_inside(world, flags):
    world.write({"docs/a": "one", "docs/key": "secret"}, world.home)
    with world.running_jail(*PROBING, "--hide", "~/docs/key", *flags) as jail:
        allow(world, "~/docs")
        jail.process.stdin.write(b"cd ~/docs\n")
        assert (probe(jail, "read", "a"), probe(jail, "read", "key")) == ("OK", "EACCES")
        deny(world, "~/docs")

        # Some kernels put an empty file in the place of each mount.
        assert flags or jail.run("cat a 2>/dev/null || true") == ""
        assert jail.run("cat key 2>/dev/null || true") == ""


UNMOUNT = """
import ctypes, errno, os, sys
libc, CLONE_NEWUSER, CLONE_NEWNS = ctypes.CDLL(None, use_errno=True), 0x10000000, 0x20000
assert libc.setns(os.pidfd_open(int(sys.argv[1])), CLONE_NEWUSER | CLONE_NEWNS) == 0
for path in sys.argv[2:]:
    print(errno.errorcode[ctypes.get_errno()] if libc.umount2(path.encode(), 2) else "OK")
"""


def test_a_cover_is_locked_to_its_grant(world):
    """A kernel that puts nothing in a cover's place keeps only such a one after an unmount."""
    world.write({"docs/key": "secret"}, world.home)
    with world.running_jail("--hide", "~/docs/key") as jail:
        allow(world, "~/docs")
        done = world.host("python3", "-c", UNMOUNT, init_of(jail.process),
                          world.home / "docs/key", world.home / "docs")

        assert done.stdout.split() == ["EINVAL", "OK"]
        assert "in 1 running jail" in deny(world, "~/docs").stdout


def test_a_link_is_followed_only_if_no_jail_could_have_written_it(world):
    world.write({"dotfiles/tool/rc": "one", "private/key": "secret", "shared/x": ""}, world.home)
    (world.home / ".tool").symlink_to("dotfiles/tool")
    world.jail("ln -s ~/private ~/shared/data; ln -s ~/private data",
               "--write", "~/shared", "--workspace", "direct")
    with world.running_jail(*PROBING) as jail:
        for link in "~/shared/data", "data":
            assert "a jail could have written" in allow(world, link, status=1).stderr
        assert probe(jail, "read", "~/private/key") == "ENOENT"

        for _ in range(2):
            allow(world, "~/.tool")
        assert jail.run("cat ~/.tool/rc") == "one"
        (world.home / ".tool").unlink()
        deny(world, "~/.tool")
        assert probe(jail, "read", "~/.tool/rc") == "ENOENT"


def test_what_the_private_home_has_there_is_neither_followed_nor_lost(world):
    world.write({"a/docs/x": "host", "b/x": "host", "c": "host"}, world.home)
    with world.running_jail("--write", world.outside) as jail:
        jail.run(f"cd; ln -s {world.outside} a; mkdir b c; echo own >b/x; echo own >c/x")
        for path in "~/a/docs", "~/b", "~/c":
            allow(world, path)
        assert jail.run("cd; cat a/docs/x b/x c") == "host" * 3
        assert os.listdir(world.outside) == []

        deny(world, "~/b")
        assert jail.run("cd; cat b/x c.aside-*/x") == "own\nown\n"


def test_a_grant_that_the_jail_has_moved_is_still_taken_back(world):
    world.write({"a/docs/x": "host"}, world.home)
    with world.running_jail() as jail:
        allow(world, "~/a/docs")
        assert jail.run("cd; mv a moved; cat moved/docs/x") == "host"
        allow(world, "~/a/docs")
        assert jail.run("cat ~/a/docs/x") == "host"

        deny(world, "~/a/docs")
        assert jail.run("test ! -e ~/a && find ~/moved -type f") == ""


def test_a_directory_that_was_moved_in_beside_the_project_stays_read_only(world):
    world.write({"src/lib/b": "", "docs/a": ""}, world.home)
    with world.running_jail("--read", "~/docs") as jail:
        world.jail("cd; mv src old; mv docs src", "--workspace", "none")
        assert jail.run("ls ~/src") == "a\n"

        assert "has been replaced" in allow(world, "~/src/lib", status=1).stderr
    assert os.listdir(world.home / "docs") == ["a"]


def test_a_repeat_brings_a_file_that_was_replaced_and_one_takes_a_copys_place(world):
    world.write({".npmrc": "fund=false\n_authToken=made-up\n", "new": "saved"}, world.home)
    with world.running_jail() as jail:
        filtered = jail.run("cat ~/.npmrc")
        allow(world, "~/.npmrc")
        assert "made-up" in jail.run("cat ~/.npmrc") and "made-up" not in filtered

        (world.home / "new").rename(world.home / ".npmrc")
        allow(world, "~/.npmrc")
        assert jail.run("cat ~/.npmrc") == "saved"
        deny(world, "~/.npmrc")
        assert jail.run("cat ~/.npmrc") == filtered


@pytest.mark.parametrize("is_live", [False, True])
def test_a_path_that_an_earlier_grant_does_not_follow_is_not_called_allowed(world, is_live):
    data = world.home / "data"
    world.write(dict.fromkeys(["key", "saved", "kept", "sub/a", "moved/a"], "old"), data)
    for link in "link", "turned":
        (data / link).symlink_to("kept")
    with world.running_jail("--hide=~/data/key", *["--read=~/data"] * (not is_live)) as jail:
        if is_live:
            allow(world, data)
        (data / "moved").rename(data / "away")
        for name in "saved", "turned":
            (data / name).unlink()
        (data / "turned").symlink_to("sub/a")
        world.write(dict.fromkeys(["saved", "added", "sub/b", "moved/a"], "new"), data)

        for name in "kept", "link", "sub", "sub/b":
            allow(world, data / name)
        cure = f"remand allow --read {data}\n" if is_live else "start the jail again\n"
        for name in "saved", "added", "moved/a", "turned":
            done = allow(world, data / name, status=1)
            assert done.stderr.endswith(cure) and done.stdout == ""
        allow(world, data, status=0 if is_live else 1)
        assert jail.run("cat ~/data/saved") == ("new" if is_live else "old")


def test_nor_is_a_file_of_the_start_that_was_replaced(world):
    world.write({"notes": "old", "new": "new"}, world.home)
    with world.running_jail("--read=~/notes"):
        allow(world, "~/notes")
        (world.home / "new").rename(world.home / "notes")

        assert "start the jail again" in allow(world, "~/notes", status=1).stderr


def test_what_only_a_start_can_grant_names_the_flag_and_changes_nothing(world):
    world.write({"work/out/x": "", "work/y": "", "src/lib/b": ""}, world.home)
    (world.home / "link").symlink_to(world.outside)
    with world.running_jail("--write", "~/work/out") as jail:
        mounts = jail.run("cat /proc/self/mountinfo")
        for path, cause in [(world.outside, "not beneath"), (world.home / "link", "not beneath"),
                            ("/", "not beneath"), (world.home, "not beneath"),
                            (world.home / "src", "would cover"), (world.home / "work", "work/out")]:
            said = allow(world, path, status=1).stderr
            assert cause in said and said.endswith(f"again with --read {path}\n")
        for path in "/usr/share", ".", "~/work/out/x":
            allow(world, path)

        assert jail.run("cat /proc/self/mountinfo") == mounts


def test_deny_says_what_it_cannot_take_back(world):
    world.write({"docs/a/x": "one", "docs/b/y": "two"}, world.home)
    with world.running_jail(*profile(world, "files: {read: ~/docs/a}")) as jail:
        said = deny(world, "~/docs/a/x", status=1).stderr
        assert "test.yaml:1" in said and f"--hide {world.home}/docs/a/x" in said

        allow(world, "~/docs")
        assert f"deny --read {world.home}/docs\n" in deny(world, "~/docs/b", status=1).stderr
        assert "keeps that" in deny(world, "~/docs").stderr
        assert jail.run("find ~/docs -type f") == f"{world.home}/docs/a/x\n"


def test_no_socket_is_granted(world, monkeypatch):
    world.write({"run/x": ""}, world.home)
    monkeypatch.chdir(world.home)
    with socket.socket(socket.AF_UNIX) as server, world.running_jail(*PROBING) as jail:
        server.bind("run/s")
        server.listen()
        assert "not a file or a directory" in allow(world, "~/run/s", status=1).stderr

        allow(world, "~/run")
        at_start = world.jail(f"cd; {PROBE} connect run/s", *PROBING, "--read", "~/run")
        assert jail.run(f"cd; {PROBE} connect run/s") == at_start.stdout


def test_a_mount_within_comes_along_read_only_also_for_root(world):
    world.write({"docs/disk/under": ""}, world.home)
    script = f"""
        mount -t tmpfs none ~/docs/disk; echo on >~/docs/disk/x; mkfifo ~/in ~/out
        remand exec -q --read {TOOLS} sh -c \\
            'echo; read _; cat ~/docs/disk/x; {PROBE} write ~/docs/disk/x' <~/in >~/out &
        exec 3>~/in 4<~/out; read _ <&4
        remand allow --read ~/docs >/dev/null; echo >&3; cat <&4; wait"""

    assert world.host(*AS_ROOT, "sh", "-ec", script).stdout == "on\nEROFS\n"


def test_a_mount_point_is_not_called_the_jails_work(world):
    world.write({"notes.txt": "", "docs/a": ""}, world.home)
    with subprocess.Popen([REMAND, "run", "sh", "-c", "echo; read _; touch ~/own"], text=True,
                          cwd=world.project, env=world.env, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as jail:
        jail.stdout.readline()
        allow(world, "~/notes.txt", "--read", "~/docs")
        deny(world, "~/docs")

        assert "not in yours: own;" in jail.communicate("\n", TIMEOUT)[1]


def test_save_keeps_a_path_for_later_jails_and_deny_removes_it(world):
    names = ["docs", 'a "$b\\ #:\té']
    world.write({f"{name}/x": "in " for name in names}, world.home)
    world.write({"x": "out"}, world.outside)
    paths = [*(world.home / name for name in names), world.outside]
    reading = f"cat ~/*/x {world.outside}/x 2>/dev/null || true"
    with world.running_jail():
        for path in *paths, "../../docs/", paths[0]:
            assert "Saved in" in allow(world, path, "--save").stdout
    assert "Not saved" in allow(world, ".", "--save").stdout
    assert world.jail(f"touch new; {reading}").stdout == "in in out"
    assert '"~/docs"' in (world.config / f"projects{world.project}.yaml").read_text()

    for path in *paths, "../../docs/":
        deny(world, path, "--save")
    assert world.jail(reading).stdout == ""
    assert "files.hide" in deny(world, "/usr/share", "--save", status=1).stderr


@pytest.mark.parametrize("arguments, cause", [
    ((), "needs a destination"),
    (("--read", ""), "empty"),
    (("--read", "~/missing"), "No such file"),
    (("--read", "$UNSET/x"), "not set"),
    (("--read", "~other/x"), "your own home"),
    (("--write", "~/docs"), "no option --write"),
    (("--read", "~/docs", "-d", "typo"), "typo"),
    (("--read", "~/docs", "--publish", "x", "--save"), "1 to 65535"),
    (("--host-port", "0"), "1 to 65535"),
    (("--host-port", "3000", "--publish", "3000", "--save"), "lead to itself"),
    (("--read", "/proc", "--save"), "has its own"),
    (("--read", "~/.config/remand", "--save"), "never visible"),
    (("--read", "~/\udcff", "--save"), "not UTF-8"),
])
def test_bad_input_is_refused_and_nothing_is_saved(world, arguments, cause):
    world.write({"docs/a": "", "\udcff": ""}, world.home)
    world.config.mkdir(parents=True)

    assert cause in world.remand("allow", *arguments, status=2).stderr
    assert snapshot(world.config) == {}


def test_a_grant_leaves_no_mount_point_for_a_later_jail(world):
    world.write({"data/fixtures/a": "one", "notes.txt": "two", "mine/empty/b": ""}, world.home)
    grants = ["--read=~/data/fixtures", "--read=~/notes.txt", "--read=~/mine/empty"]
    left = "cd; ls -d data data/fixtures notes.txt mine/* 2>/dev/null || :"
    world.jail("mkdir -p ~/mine/empty")

    assert len(world.jail(left, *grants).stdout.split()) == 4
    assert world.jail(left).stdout == "mine/empty\n"
    with world.running_jail() as jail:
        world.remand("allow", *grants)
        assert len(jail.run(left).split()) == 4
        world.remand("deny", *grants)
        assert jail.run(left) == "mine/empty\n"
        world.remand("allow", *grants)
    assert "--read ~/data/fixtures" in world.jail("ls ~/data/fixtures", "--learn", status=2).stderr


def test_a_mount_point_stays_while_a_jail_needs_it_or_has_filled_it(world):
    world.write({"data/fixtures/a": "one", "notes.txt": "two"}, world.home)
    with world.running_jail("--read=~/data/fixtures", "--read=~/notes.txt") as jail:
        world.jail("cd; echo own >notes.txt; touch data/own")
        assert jail.run("cat ~/data/fixtures/a ~/notes.txt") == "onetwo"

    assert world.jail("cd; ls data; cat notes.txt").stdout == "own\nown\n"


def test_an_empty_file_that_is_put_is_not_taken_for_a_mount_point(world):
    world.write({"notes.txt": "two"}, world.home)
    world.write({"empty": ""}, world.outside)
    world.jail("true", "--read=~/notes.txt")

    world.jail("test -f ~/notes.txt", "--put", f"{world.outside}/empty:notes.txt")
    world.jail("test -f ~/notes.txt")


def test_a_jails_own_empty_pin_is_not_taken_for_a_mount_point(world):
    world.jail("touch ~/.nvmrc")

    world.jail("test -f ~/.nvmrc")


def test_a_denial_without_save_tells_of_the_saved_grant_and_one_save_is_said_once(world):
    world.write({"docs/a": ""}, world.home)
    grants = ["--read=~/docs", "--host-port=5432", "--publish=3000", "a.test"]

    assert world.remand("allow", "--save", *grants).stdout.count("Saved in") == 1
    assert world.remand("deny", *grants).stdout.count("Later jails keep") == 4
    assert "Later jails" not in world.remand("deny", "b.test").stdout
    world.remand("deny", "--save", *grants)
    assert "Later jails" not in world.remand("deny", *grants).stdout
    settings, = world.home.glob(".config/**/app.yaml")
    assert settings.read_text().count("a.test") == 1
