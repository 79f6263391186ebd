"""The verbs ps, attach and stop."""

import json
import os
import signal
import subprocess

import pexpect
import pytest

from support.probes import PROBE, next_output, profile, started
from support.world import REMAND, TIMEOUT, TOOLS

WAIT = "echo ready; read line"


def jails(world, *flags):
    return json.loads(world.remand("ps", "--json", *flags).stdout)


def only_id(world):
    (jail,) = jails(world)
    return jail["id"]


def test_ps_lists_what_runs_and_nothing_else(world):
    assert (jails(world), world.remand("ps").stdout) == ([], "")
    with started(world, WAIT + " # \033[2J", "-d", "side") as launcher:
        (jail,) = jails(world)
        listing = world.remand("ps").stdout

        assert jails(world, "--project", world.outside) == []
    assert (jail["project"], jail["draft"], jail["workspace"], jail["pid"]) == (
        str(world.project), "side", "review", launcher.pid)
    assert jail["command"][:2] == ["sh", "-c"]
    assert jail["id"] in listing and "\033" not in listing
    assert jails(world) == []


def test_an_attached_command_is_in_the_same_jail(world):
    with started(world, f"echo mine >/tmp/f; {WAIT}", "-e", "GREETING=hello"):
        done = world.remand("attach", only_id(world)[:5], "sh", "-c",
                            "cat /tmp/f; echo $GREETING $PWD ${OUTER-unset}; touch new; exit 7",
                            env={"OUTER": "set"}, status=7)

    assert done.stdout == f"mine\nhello {world.project} unset\n"
    assert world.changes() == {"new": "added"}


def test_an_attached_command_has_the_same_walls(world):
    world.write({"secret": "x"}, world.outside)
    flags = (*profile(world, "syscalls: {deny: [mkdir, mkdirat]}"), "--read", TOOLS)
    with started(world, WAIT, *flags):
        def attached(*words, **options):
            return world.remand("attach", only_id(world), "--", *words, **options)

        assert attached(PROBE, "read", world.outside / "secret").stdout == "ENOENT\n"
        assert "not permitted" in attached("mkdir", "d", status=1).stderr
        assert "CapEff:\t0000000000000000" in attached("cat", "/proc/self/status").stdout
        assert attached("ls", "/proc/self/fd").stdout.split() == ["0", "1", "2", "3"]


def test_no_real_time_signal_ends_what_serves_an_attached_command(world):
    with started(world, WAIT):
        world.remand("attach", only_id(world), "sh", "-c",
                     "for number in $(seq 34 64); do kill -$number $PPID; done; exit 3", status=3)


def test_streams_reach_an_attached_command(world):
    world.write({"input": "from a file"}, world.outside)
    with started(world, WAIT), open(world.outside / "input") as file:
        jail = only_id(world)

        assert world.remand("attach", jail, "cat", input="piped").stdout == "piped"
        assert world.remand("attach", jail, "cat", stdin=file).stdout == "from a file"
        assert world.remand("attach", jail, "cat").stdout == ""
        assert world.remand("attach", jail, "sh", "-c", "sleep 999 & echo >&2 x").stderr == "x\n"
        assert "nothing" in world.remand("attach", jail, "nothing", status=127).stderr


def test_an_attached_shell_has_a_terminal_of_its_own(world):
    with started(world, WAIT) as launcher:
        shell = pexpect.spawn(REMAND, ["attach", only_id(world)], env=world.env, timeout=TIMEOUT,
                              dimensions=(31, 97), encoding="utf-8")
        shell.expect(r"\$ ")
        shell.sendline("stty size; sh -c 'echo sleep$((1+1)); exec sleep 999'")
        shell.expect("31 97")
        shell.expect("sleep2")
        shell.sendintr()
        shell.expect(r"\$ ")
        shell.sendline("exit 4")
        shell.expect(pexpect.EOF)

        assert shell.wait() == 4
        assert launcher.poll() is None


def attach_sleeper(world):
    attached = subprocess.Popen([REMAND, "attach", only_id(world), "sh", "-c", "echo; sleep 999"],
                                env=world.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    assert next_output(attached)
    return attached


def test_an_attached_command_ends_with_the_jail(world):
    with started(world, WAIT) as launcher, attach_sleeper(world) as attached:
        launcher.stdin.write(b"\n")

        assert attached.wait(TIMEOUT) == 137
        assert launcher.wait(TIMEOUT) == 0


@pytest.mark.parametrize("is_stopped", [False, True])
def test_both_sides_are_told_what_ended_with_the_jail(world, is_stopped):
    def start(*arguments):
        process = subprocess.Popen([REMAND, *arguments], cwd=world.project, env=world.env,
                                   text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE)
        assert process.stdout.readline()
        return process

    # The first command outlasts a stop's SIGTERM, and the attached one does not.
    with start("run", "sh", "-c", f"trap '' TERM; {WAIT}") as launcher, \
            start("attach", jail_id := only_id(world), "sh", "-c", WAIT) as attached:
        assert world.remand("attach", jail_id, "sh", "-c", "kill -9 $$", status=137).stderr == ""
        if is_stopped:
            world.remand("stop", jail_id)
        else:
            assert launcher.communicate("\n", TIMEOUT)[1].endswith("ended with the jail: sh\n")

        assert attached.wait(TIMEOUT) == (143 if is_stopped else 137)
        assert "the jail has ended" in attached.stderr.read()


def test_an_attached_command_ends_with_its_caller_and_the_jail_goes_on(world):
    with started(world, WAIT) as launcher, attach_sleeper(world) as attached:
        attached.kill()

        assert next_output(attached) == b""
        assert launcher.poll() is None


@pytest.mark.parametrize("trap, status", [("", 143), ("trap '' TERM;", 137),
                                          ("trap 'exit 5' TERM;", 5)])
def test_stop_ends_a_jail_and_frees_its_draft(world, trap, status):
    with started(world, f"{trap} touch held; echo; sleep 999 & wait") as launcher:
        world.remand("stop", only_id(world))

        assert jails(world) == []
        assert world.changes() == {"held": "added"}
        world.remand("discard")
        assert launcher.wait(TIMEOUT) == status


def test_stop_ends_a_jail_whose_launcher_is_suspended(world):
    with started(world, WAIT) as launcher:
        os.kill(launcher.pid, signal.SIGSTOP)

        world.remand("stop", only_id(world))

        assert launcher.wait(TIMEOUT) == 143


@pytest.mark.parametrize("words", [[], [""], ["ffffffff0"], ["../x"]])
@pytest.mark.parametrize("verb, status", [("stop", 2), ("attach", 125)])
def test_an_id_that_names_no_jail_is_refused(world, verb, status, words):
    with started(world, WAIT) as launcher:
        assert "remand ps" in world.remand(verb, *words, status=status).stderr
        assert launcher.poll() is None


def test_the_entry_of_a_launcher_that_was_killed_before_it_wrote_one_goes(world):
    world.jail("true")
    world.write({"0badc0de": "", "0badc0de.socket": ""}, world.state / "jails")

    assert json.loads(world.remand("ps", "--json").stdout) == []
    assert list((world.state / "jails").iterdir()) == []
