"""A jail can rename what is a mount point only in other jails, also while one of those starts."""

import os
import re
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import pytest

from support.descendants import eventually
from support.probes import started
from support.small_system import ON, add_small_system
from support.world import REMAND, TIMEOUT

# On a system, pid 1 takes on the Landlock rules after the last mount and before its exec.
AMID_THE_MOUNTS, BEFORE_THE_EXEC = "pivot_root:when=1", "landlock_restrict_self:when=1"


@pytest.fixture
def small(world):
    add_small_system(world)
    return world


def root_of(world, launcher):
    """Here nothing in it is a mount point, as in a namespace that a jail with nesting makes."""
    init = world.host("pgrep", "-P", launcher.pid, "-f", "^remand-init").stdout.strip()
    return Path(f"/proc/{init}/root")


@contextmanager
def held_up(world, call, script, *flags):
    """A start that goes on when the block ends."""
    log = world.outside / "log"
    log.write_text("")
    argv = ["strace", "-Dfo", log, "-b", "execve", "-e", f"trace={call.partition(':')[0]}",
            "-e", f"inject={call}:signal=STOP", REMAND, "exec", "-q", *ON, *flags,
            "sh", "-c", script]
    launcher = Popen(argv, cwd=world.project, env=world.traceable_env(), stdin=DEVNULL,
                     stdout=PIPE, stderr=PIPE, text=True)
    stop = eventually(lambda: re.search(r"(\d+) +--- stopped by SIGSTOP", log.read_text()))
    try:
        yield launcher
    finally:
        os.kill(int(stop[1]), signal.SIGCONT)


def test_a_grant_that_is_moved_during_a_start_keeps_its_cover(small):
    data = small.outside / "data"
    small.write({"open": "open\n", "key": "hidden\n"}, data)
    script = f"cat {data}*/open {data}*/key"
    with small.running_jail(*ON) as other:
        with held_up(small, AMID_THE_MOUNTS, script, "--read", data, "--hide", data / "key") as new:
            other.run(f"sudo sh -ec 'mv {data} {data}2; mkdir {data}; touch {data}/key'")
        assert new.communicate(timeout=TIMEOUT)[0] == "open\n"


def test_a_grant_that_is_moved_during_a_start_hides_what_the_host_makes(small):
    data = small.outside / "data"
    small.write({"open": "open\n"}, data)
    script = f"cat {data}*/open {data}*/key"
    with small.running_jail(*ON) as other:
        with held_up(small, AMID_THE_MOUNTS, script, "--read", data, "--hide", data / "key") as new:
            other.run(f"sudo sh -ec 'mv {data} {data}2; mkdir {data}'")
            small.write({"key": "hidden\n"}, data)
        assert new.communicate(timeout=TIMEOUT)[0] == "open\n"


@pytest.mark.parametrize("is_swapped", [True, False])
def test_no_program_of_the_layer_takes_the_place_of_init(small, is_swapped):
    with small.running_jail(*ON) as other:
        own = root_of(small, other.process) / ".remand"
        with held_up(small, BEFORE_THE_EXEC, "echo ran") as new:
            if is_swapped:
                own.rename(own.with_name("moved"))
                own.mkdir()
                shutil.copy(shutil.which("busybox"), own / "init")
        output, errors = new.communicate(timeout=TIMEOUT)
    assert output == ("" if is_swapped else "ran\n")
    assert ("start the jail's init" in errors) == is_swapped


def test_a_jails_processes_are_counted_wherever_its_proc_is(small):
    log = small.outside / "log"
    caller = ["sh", "-c", f'exec "$@" 2>{log}', "sh",
              "unshare", "--map-current-user", "prlimit", "--nproc=120"]
    script = "echo ready; read go; for n in $(seq 54); do sleep 1000 & done; wait"
    with started(small, script, *ON, "--home", "fresh", "--workspace", "none",
                 caller=caller) as launcher:
        proc = root_of(small, launcher) / "proc"
        proc.rename(proc.with_name("moved"))
        proc.symlink_to(small.outside)
        launcher.stdin.write(b"\n")
        eventually(log.read_text, lambda text: "running out of its 60 processes" in text)
