"""An init that is started ahead, on a guess, serves only a jail that it suits exactly."""

import json
import os
import signal
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE, Popen

import pytest

from support.descendants import all_pids, eventually, look_at, namespaces_process
from support.probes import IS_SANITIZED, inside, next_output, profile, started
from support.world import REMAND

STATE = """
    grep -E '^(Umask|Cap|NoNewPrivs|Seccomp|SigIgn|SigBlk)' /proc/self/status
    taskset -p $$ | cut -d : -f 2
    cat /proc/self/limits /proc/self/oom_score_adj
    cut -d ' ' -f 5,6 /proc/self/mountinfo | sort
    ls /proc/self/fd; pwd; echo $PPID; cat /proc/1/environ 2>&1 || true
"""


@pytest.mark.skipif(IS_SANITIZED, reason="only a static init is started ahead")
def test_a_repeated_start_uses_its_early_init(world):
    def calls():
        world.host("strace", "-fo", world.outside / "log", "-e", "trace=clone,setns", REMAND,
                   "exec", "true")
        log = (world.outside / "log").read_text()
        return log.count("CLONE_PARENT|"), log.count(", CLONE_NEWUSER")

    # One first process. Its starter joins the user namespace, as the setup process does.
    with world.running_jail():
        world.jail("true")
        assert calls() == (1, 2)


@pytest.mark.parametrize("caller", [
    "true", "umask 077", "ulimit -n 500", "trap '' INT", "taskset -pc $FIRST $$ >/dev/null"])
def test_a_jail_has_the_state_of_its_own_caller(world, caller):
    def state(draft):
        script = f'{caller}; exec {REMAND} exec -qd {draft} sh -c "$0"'
        first = str(min(os.sched_getaffinity(0)))
        return world.host("sh", "-c", script, STATE, env={"FIRST": first}).stdout

    with world.running_jail():
        world.jail("true")
        assert state("default") == state("new")


def test_a_jail_from_an_early_init_is_like_the_first(world):
    first, *later = [world.jail(STATE).stdout for _ in range(5)]

    for state in later:
        assert state.splitlines() == first.splitlines()


@pytest.mark.parametrize("kind", ["nesting", "call", "grant"])
def test_a_jail_has_its_own_walls_and_not_the_last_jails(world, kind):
    world.write({"file": "text"}, world.outside)
    setting, act, refusal = {
        "nesting": ("nesting: true", ["unshare-user"], "EPERM"),
        "call": ("syscalls: {allow: pidfd_getfd}", ["call", "pidfd_getfd"], "ENOSYS"),
        "grant": (f"files: {{read: {world.outside}}}", ["read", world.outside / "file"], "ENOENT"),
    }[kind]
    # One profile's name, since that shows in the jail, and would make the template another.
    settings = ["nesting: false"] * 2 + [setting] * 2 + ["nesting: false"]

    results = [inside(world, *act, flags=profile(world, text)) for text in settings]

    assert [result == refusal for result in results] == [True, True, False, False, True]


def test_a_jail_has_its_own_traps_and_not_the_last_jails(world):
    for number, flags in enumerate([[], [], ["--log-commands"], ["--log-commands"], []]):
        world.remand("exec", *flags, "true", number)

    events = json.loads(world.remand("log", "--commands", "--json").stdout)
    assert [event["arguments"] for event in events] == [["true", "2"], ["true", "3"]]


def test_a_jail_after_a_plain_one_gets_the_pipe_that_it_names(world):
    script = f"for n in 1 2; do {REMAND} exec cat /dev/null; done; {REMAND} exec cat <(echo text)"

    assert world.host("bash", "-c", script).stdout == "text\n"


def test_a_wrong_guess_leaves_no_process(world):
    def children():
        return [it.name for it in map(look_at, all_pids()) if it and it.parent == launcher.pid]

    world.jail("true")
    with started(world, "echo ready; exec cat", "--read", world.outside) as launcher:
        eventually(children, lambda names: names == ["init"])


@contextmanager
def start_beside_stopped_namespaces(world, *argv):
    with world.running_jail():
        pid = int(namespaces_process(world).name)
        os.kill(pid, signal.SIGSTOP)
        launcher = Popen(argv, cwd=world.project, env=world.traceable_env(), stdin=DEVNULL,
                         stdout=PIPE, stderr=PIPE)
        try:
            yield launcher
        finally:
            os.kill(pid, signal.SIGCONT)
            launcher.communicate()


def test_a_refused_plan_leaves_no_starter_that_had_yet_to_run(world):
    late = ["strace", "-fo", "/dev/null", "-e", "inject=prctl:delay_enter=200ms:when=1"]
    command = [REMAND, "exec", "-p", "missing", "true"]
    with start_beside_stopped_namespaces(world, *late, *command) as strace:
        assert next_output(strace) == b""


@pytest.mark.skipif(IS_SANITIZED, reason="only a static init is started ahead")
def test_what_is_started_ahead_has_none_of_the_callers_streams(world):
    def streams_of_children():
        return [[os.readlink(f"/proc/{it.pid}/fd/{fd}") for fd in range(3)]
                for it in map(look_at, all_pids()) if it and it.parent == launcher.pid]

    with start_beside_stopped_namespaces(world, REMAND, "exec", "true") as launcher:
        eventually(streams_of_children, lambda found: found == [["/dev/null"] * 3])


def test_a_start_goes_on_while_others_have_many_descriptors_in_flight(world):
    # Real ones would count against every other test of this user.
    log = world.outside / "log"
    full = ["strace", "-fo", log, "-e", "inject=sendmsg:error=ETOOMANYREFS:when=1"]
    command = [REMAND, "exec", "--workspace", "none", "sh", "-c", "ulimit -Sn"]

    done = world.host("prlimit", "--nofile=500:600", *full, *command, env=world.traceable_env())

    assert done.stdout == "500\n"
    assert "RLIMIT_NOFILE, {rlim_cur=600, rlim_max=600}" in log.read_text()
