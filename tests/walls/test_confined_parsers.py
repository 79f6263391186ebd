"""Confined children parse a jail's terminal output and its commands."""

import os
import signal
import termios
from pathlib import Path

import pytest

from support.descendants import eventually, status_of
from support.terminals import interactive_bash, job
from support.world import TOOLS

PARSERS = "remand-terminal", "remand-commands"
LOG = "--log-commands"


@pytest.fixture
def bash(world):
    yield from interactive_bash(world)


def test_a_parser_can_do_nothing_but_answer(world):
    assert world.host(TOOLS / "filtered-calls", "parser").stdout.split() == ["write"]


@pytest.mark.parametrize("name", PARSERS)
def test_each_is_confined_and_ends_with_its_jail(world, descendants, bash, name):
    bash.sendline("KEY=the-callers-key " + job(world, "echo waiting; read _", LOG))
    bash.expect_exact("waiting")
    parser, = descendants.running(name)
    own, launchers = Path(f"/proc/{parser.pid}"), Path(f"/proc/{parser.parent}")
    status, inherited = status_of(parser.pid), status_of(parser.parent)

    assert int(status["Seccomp_filters"]) == int(inherited["Seccomp_filters"]) + 1
    assert status["NoNewPrivs"] == "1" and int(status["CapPrm"], 16) == 0
    assert [os.readlink(fd).partition(":")[0] for fd in (own / "fd").iterdir()] == ["socket"]
    assert b"callers-key" in (launchers / "environ").read_bytes()
    assert b"callers-key" not in (own / "environ").read_bytes()
    assert os.getsid(parser.pid) == parser.pid

    bash.run("")
    assert not own.exists()


def test_none_starts_before_it_is_needed(world, descendants, bash):
    bash.sendline(job(world, "stty -echo; read _; echo waiting; read _"))
    eventually(lambda: descendants.running("job"))
    assert not any(map(descendants.running, PARSERS))

    bash.sendline("")
    bash.expect_exact("waiting")
    assert [len(descendants.running(name)) for name in PARSERS] == [1, 0]
    bash.run("")


def test_those_that_were_stopped_with_the_job_go_on_after_fg(world, descendants, bash):
    bash.sendline(job(world, "echo waiting; read _; /bin/echo resumed", LOG))
    bash.expect_exact("waiting")
    parsers = [descendants.running(name)[0] for name in PARSERS]
    for pid in *(parser.pid for parser in parsers), parsers[0].parent:
        os.kill(pid, signal.SIGSTOP)
    bash.expect_exact("Stopped")
    bash.await_prompt()

    assert "resumed" in bash.run("fg\n") and bash.last_status() == 0
    assert "resumed" in world.remand("log", "--commands").stdout


def test_without_its_filter_a_jail_loses_the_terminal(world, descendants, bash):
    before = termios.tcgetattr(bash.child_fd)
    bash.sendline(job(world, "stty -echo; echo waiting; read _; echo unfiltered; read _"))
    bash.expect_exact("waiting")
    assert bash.is_raw() and descendants.kill(*descendants.running("remand-terminal"))

    bash.sendline("")

    assert bash.expect_exact(["lost its terminal: remand-terminal has died", "unfiltered"]) == 0
    bash.await_prompt()
    assert termios.tcgetattr(bash.child_fd) == before and bash.last_status() == 125


def test_without_its_parser_the_log_is_said_to_lack_programs(world, descendants, bash):
    bash.sendline(job(world, "echo waiting; read _; /bin/echo ran; /bin/echo again", LOG))
    bash.expect_exact("waiting")
    assert descendants.kill(*descendants.running("remand-commands"))

    shown = bash.run("")

    assert shown.count("will lack programs") == 1 and "again" in shown
    assert "echo" not in world.remand("log", "--commands").stdout
