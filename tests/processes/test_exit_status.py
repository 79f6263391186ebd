"""The exit statuses of run and exec, and what stderr says with each."""

import signal

import pytest

from support.probes import profile, program, refusal
from support.world import REMAND


@pytest.mark.parametrize("verb", ["run", "exec"])
@pytest.mark.parametrize("status", [0, 1, 124, 125, 127, 255])
def test_the_commands_own_status_comes_with_no_remark(world, verb, status):
    assert world.remand(verb, "sh", "-c", f"exit {status}", status=status).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL, signal.SIGTERM])
def test_a_signal_gives_128_and_its_number(world, number):
    world.jail(f"kill -{int(number)} $$", status=128 + number)


@pytest.mark.parametrize("prelude", [":", "trap '' TERM", "kill -STOP $$"])
def test_the_time_limit_gives_124(world, prelude):
    done = world.jail(f"{prelude}; sleep 999", "--time", "200ms", status=124)
    assert "time limit of 200ms (--time)" in done.stderr


def test_a_command_within_its_time_is_left_alone(world):
    world.jail("exit 3", "--time", "1h", status=3)


def test_a_failure_of_remands_own_gives_125(world):
    assert "no-such" in refusal(world, "-p", "no-such")


def test_a_start_that_fails_with_init_up_runs_no_command(world):
    slow_failure = "inject=pidfd_open:error=ENOMEM:delay_enter=300000"
    done = world.host("strace", "-o", "/dev/null", "-e", slow_failure, REMAND, "exec", "echo",
                      "ran", status=125, env=world.traceable_env())

    assert done.stdout == "" and "open a pidfd for the jail" in done.stderr


@pytest.mark.parametrize("name", ["./plain", "./directory"])
def test_what_cannot_be_executed_gives_126(world, name):
    world.write({"plain": "", "directory/a": ""})
    assert f"{name}: Permission denied" in world.remand("exec", name, status=126).stderr


@pytest.mark.parametrize("name", ["no-such-program", "./no-such", ""])
def test_what_is_nowhere_gives_127(world, name):
    assert f"{name}: command not found" in world.remand("exec", name, status=127).stderr


def test_a_missing_shell_is_named(world):
    done = world.remand("run", env={"SHELL": "/no/such-shell"}, status=127)
    assert "/no/such-shell: command not found" in done.stderr


@pytest.mark.parametrize("name", ["./bin/script", "script"])
def test_a_script_that_names_no_interpreter_is_run_by_the_shell(world, name):
    program(world.project / "bin/script", 'printf "[%s]" "$@"; exit 3 # \a\n')
    done = world.remand("exec", "--env", f"PATH={world.project}/bin", name, "a b", "", "$HOME",
                        "-c", status=3)
    assert done.stdout == "[a b][][$HOME][-c]"


def test_a_script_saved_on_windows_shows_its_carriage_return(world):
    program(world.project / "script", "#!/bin/sh\r\n")
    assert "/bin/sh\\x0d was not found" in world.remand("exec", "./script", status=127).stderr


@pytest.mark.parametrize(
    "text, command",
    [
        ("extends: []", ["a-tool"]),
        ("extends: []", ["a-link"]),
        ("", ["./by-path"]),
        ("", ["./by-env"]),
        ("", ["sh", "-c", "a-tool --flag"]),
    ],
)
def test_127_names_a_grant_that_cures_it(world, text, command):
    tool = program(world.outside / "bin/a-tool", "#!/bin/sh\necho ran")
    (tool.parent / "a-link").symlink_to(program(world.outside / "lib/real", tool.read_text()))
    program(world.project / "by-path", f"#!{tool}\n")
    program(world.project / "by-env", "#!/usr/bin/env a-tool\n")
    world.env["PATH"] += f":{tool.parent}"
    flags = profile(world, text)
    message = world.remand("exec", *flags, *command, status=127).stderr
    grant = message.partition("to grant it: ")[2].split()
    assert world.remand("exec", *flags, *grant, *command).stdout == "ran\n"
