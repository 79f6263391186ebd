"""Under gVisor the walls hold, and nothing runs on the host's kernel instead."""

import json
import os
import socket
from pathlib import Path

import pytest

from support.gvisor import GVISOR, ON_GVISOR, descendant
from support.probes import AS_ROOT, inside, outside, profile, program, refusal
from support.terminals import finish, spawn
from support.world import REMAND

# It passes for a recent one, and then fails as a real one does.
BROKEN_RUNSC = """#!/bin/sh
[ "$1" != --version ] || exec echo runsc version %s
echo cannot create sandbox >&2
exit 128
"""


def put_on_path(world, directory, version="release-20250101.0"):
    program(directory / "runsc", BROKEN_RUNSC % version)
    world.env["PATH"] = f"{directory}:{world.env['PATH']}"


def doctor(world):
    checks = json.loads(world.remand("doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == "gvisor")


def test_the_command_has_no_capability_and_its_profiles_filter(world):
    script = "grep ^Cap /proc/self/status | cut -f2 | sort -u; mkdir made || echo denied"
    flags = profile(world, "syscalls: {deny: [mkdir, mkdirat]}")

    assert world.jail(script, *GVISOR, *flags).stdout == "0000000000000000\ndenied\n"
    # gVisor has the call behind dmesg, and the stock list does not.
    assert "not implemented" in world.jail("dmesg", *GVISOR, status=1).stderr
    allowed = profile(world, "syscalls: {allow: [syslog]}")
    assert "Starting gVisor" in world.jail("dmesg; mkdir made", *GVISOR, *allowed).stdout


def test_namespaces_take_nesting_and_are_then_gvisors(world):
    script = f'unshare --map-root-user --mount sh -c "{ON_GVISOR}"'

    assert "not permitted" in world.jail(script, *GVISOR, status=1).stderr
    world.jail(script, *GVISOR, "--nesting")


def test_the_files_that_gvisor_serves_have_nothing_of_runscs(world):
    def runscs_own(root):
        found = world.host("find", f"{root}/.remand", f"{root}/proc", "-maxdepth", 2, "-name",
                           "*.sock", "-o", "-name", "config.json", "-o", "-name", "self",
                           status=None)
        return len(found.stdout.splitlines())

    with world.running_jail(*GVISOR) as jail:
        served, runscs = (f"/proc/{descendant(jail.process.pid, name)}/root"
                          for name in ("runsc-gofer", "runsc --"))
        assert os.path.exists(f"{served}/.remand/init")
        assert (runscs_own(served), runscs_own(runscs)) == (0, 3)


def test_what_is_hidden_or_not_granted_is_absent(world):
    world.write({".env": "secret", "open": "open"})
    world.write({"file": "outside"}, world.outside)
    script = f"cat open .env {world.outside}/file || true"

    assert world.jail(script, *GVISOR, "--hide", ".env").stdout == "open"
    assert world.jail(script, *GVISOR, "--read", world.outside).stdout == "opensecretoutside"


def test_a_hidden_file_in_a_grant_stays_so_when_the_host_saves_it(world):
    world.write({"key": "secret", "open": "open", "sub/a": "a"}, world.outside)
    flags = (*GVISOR, "--read", world.outside, "--hide", world.outside / "key")
    with world.running_jail(*flags) as jail:
        world.host("sed", "-i", "s/$/2/", world.outside / "key")
        assert jail.run(f"cd {world.outside}; cat key open sub/a 2>/dev/null || :") == "opena"


def test_a_mount_point_that_guards_a_file_cannot_be_moved(world):
    world.write({"above/guarded/file": "text", "free": ""}, world.outside)
    flags = (*GVISOR, "--write", world.outside, "--read", world.outside / "above/guarded")

    def rename(name):
        return inside(world, "rename", world.outside / name, world.outside / "moved", flags=flags)

    assert (rename("above"), rename("free")) == ("EBUSY", "OK")
    file = world.outside / "above/guarded/file"
    world.jail(f"set +e; truncate -s 0 {file}; echo >{file}; chmod 0 {file}; true", *flags)
    assert file.read_text() == "text"


@pytest.mark.parametrize("is_guarded", [False, True])
def test_linux_guards_a_mount_point_too(world, is_guarded):
    """gVisor's own mounts hide this wall from a command, so runsc's arguments have to show it."""
    world.write({"guarded/file": ""}, world.outside)
    guard = ["--read", world.outside / "guarded"] if is_guarded else []

    with world.running_jail(*GVISOR, "--write", world.outside, *guard):
        (jail,) = json.loads(world.remand("ps", "--json").stdout)
        arguments = Path(f"/proc/{descendant(jail['pid'], 'runsc')}/cmdline").read_text()

    assert ("--directfs=false" in arguments.split("\0")) == is_guarded


def test_a_read_only_part_of_the_project_cannot_be_replaced(world):
    world.write({"guarded": "text", "free": ""})

    done = world.jail("rm free; rm guarded || cat guarded", *GVISOR, "--read", "guarded")

    assert done.stdout == "text" and world.changes() == {"free": "deleted"}


def test_a_write_grant_cannot_be_cut_off_from_the_host(world):
    world.write({"output/old": ""}, world.home)
    script = "cd; rm -r output || true; mkdir -p output; echo built >output/new"

    world.jail(script, *GVISOR, "--write", world.home / "output")

    assert os.listdir(world.home / "output") == ["new"]


def test_the_project_cannot_be_swapped_under_another_jail(world):
    world.write({"file": "text"})
    script = "cd; mv src moved || true; mkdir -p src/app; echo planted >src/app/file"
    with world.running_jail() as other:
        assert "busy" in world.jail(script, *GVISOR, "--draft", "second").stderr
        assert other.run(f"cat {world.project}/file") == "text"


def test_a_granted_link_in_the_home_cannot_be_replaced(world):
    world.write({"settings": "old"}, world.outside)
    (link := world.home / "link").symlink_to(world.outside / "settings")
    script = "cd; echo new >saved; mv saved link || cat saved >link; test -L link"

    world.jail(script, *GVISOR, "--write", link)

    assert link.read_text() == "new\n"


def test_a_read_grant_refuses_a_chmod_and_leaves_a_write_grant_in_it(world):
    world.write({"file": "", "open/file": ""}, world.outside)
    flags = (*GVISOR, "--read", world.outside, "--write", world.outside / "open")

    done = world.jail(f"cd {world.outside}; chmod 600 open/file; chmod 600 file", *flags, status=1)

    assert "'file': Read-only file system" in done.stderr
    assert (world.outside / "open/file").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("grant", ["--read", "--write"])
def test_a_fifo_of_the_hosts_takes_nothing(world, grant):
    os.mkfifo(fifo := world.outside / "fifo")
    with open(fifo, "r+b", buffering=0) as reader:
        world.jail(f"echo jail >{fifo} || true", *GVISOR, grant, world.outside)
        world.host("sh", "-c", f"echo host >{fifo}")
        assert reader.read(100) == b"host\n"


def test_a_socket_in_a_granted_directory_takes_no_connection(world):
    path = world.outside / "socket"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        assert outside(world, "connect", path) == "OK"
        flags = (*GVISOR, "--read", world.outside)
        assert inside(world, "connect", path, flags=flags) == "ECONNREFUSED"


def test_attach_is_refused(world):
    with world.running_jail(*GVISOR):
        (jail,) = json.loads(world.remand("ps", "--json").stdout)
        done = world.remand("attach", jail["id"], "echo", "ran", status=125)
        assert done.stdout == "" and "takes no second command" in done.stderr
        world.remand("stop", jail["id"])


@pytest.mark.parametrize("granted", [None, ".", "bin/runsc"])
def test_a_runsc_that_a_jail_could_have_written_is_passed_over(world, granted):
    put_on_path(world, (world.outside if granted else world.project) / "bin")
    if granted:
        world.jail("true", "--write", world.outside / granted)

    world.jail(ON_GVISOR, *GVISOR)
    assert doctor(world)["ok"]


def test_if_runsc_fails_the_command_does_not_run(world):
    put_on_path(world, world.outside)

    assert "gVisor has failed: cannot create sandbox" in refusal(world, *GVISOR)


@pytest.mark.parametrize("version", ["0.0~20221219.0", "release-20231218.0", "VERSION_MISSING"])
def test_an_old_runsc_is_refused_with_the_cure(world, version):
    put_on_path(world, world.outside, version)

    assert f'{version}" is too old' in (message := refusal(world, *GVISOR))
    assert "2024 or later" in message


def test_an_old_runsc_does_not_print_its_usage_on_the_terminal(world):
    """This one gives its version only after the one that was to boot has begun to complain."""
    program(world.outside / "runsc", """#!/bin/sh
[ "$1" = --version ] || exec yes Usage
until grep -qsx yes /proc/[0-9]*/comm; do :; done
echo runsc version 0.0~20221219.0
""")
    world.env["PATH"] = f"{world.outside}:{world.env['PATH']}"

    shown, status = finish(spawn(world, "exec", *GVISOR, "true"))

    assert status == 125 and "is too old" in shown and len(shown.splitlines()) == 1


def test_doctor_names_the_cure_and_still_passes(world):
    put_on_path(world, world.outside, "0.0~20221219.0")

    check = doctor(world)

    assert not check["ok"] and not check["required"] and "2024 or later" in check["detail"]


def test_a_missing_runsc_is_refused_with_the_cure(world):
    world.env["PATH"] = "/usr/bin:/bin"
    script = """for runsc in /usr/bin/runsc /usr/local/bin/runsc; do
            test ! -e $runsc || mount --bind /dev/null $runsc
        done; exec unshare --map-user=1000 --map-group=1000 "$@" """

    done = world.host(*AS_ROOT, "sh", "-ec", script, "sh", REMAND, "exec", *GVISOR, "true",
                      status=125)

    assert "needs runsc" in done.stderr and "2024 or later" in done.stderr


@pytest.mark.parametrize("text, cause", [
    ("devices: [kvm]", "no device"), ("display: wayland", "display's socket"),
    ("sockets: [~/socket]", "every other socket")])
def test_a_grant_that_cannot_work_is_refused(world, text, cause):
    assert cause in refusal(world, *GVISOR, *profile(world, text))
    world.jail("true", *profile(world, text))


def test_root_is_refused(world):
    done = world.host(*AS_ROOT, REMAND, "exec", "--workspace", "none", *GVISOR, "true", status=125)

    assert "as an ordinary user" in done.stderr
