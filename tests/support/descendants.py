"""The processes that a test has started, and those that they have, orphans included."""

import ctypes
import os
import signal
import time
from collections import namedtuple
from contextlib import suppress
from pathlib import Path

import pytest

from support.world import TIMEOUT

PR_SET_CHILD_SUBREAPER = 36
Process = namedtuple("Process", "pid name parent is_zombie")


def eventually(look, is_right=bool):
    """For what there is no descriptor to wait on. Fails with the last thing seen."""
    deadline = time.monotonic() + TIMEOUT
    while not is_right(seen := look()):
        assert time.monotonic() < deadline, seen
        time.sleep(0.002)
    return seen


def all_pids():
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def look_at(pid):
    try:
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(")")
    except OSError:
        return None
    state, parent = rest.split()[:2]
    return Process(pid, name, int(parent), state == "Z")


class Descendants:
    def __init__(self):
        self.earlier = all_pids()

    def all(self):
        pids = all_pids()
        self.earlier &= pids
        others = [found for found in map(look_at, pids - self.earlier) if found]
        ours, parents = [], {os.getpid()}
        while children := [process for process in others if process.parent in parents]:
            ours += children
            parents = {process.pid for process in children}
        return ours

    def running(self, name=None):
        return [it for it in self.all() if not it.is_zombie and name in (None, it.name)]

    def reap(self):
        """What pid 1 would do. Only while the test has no child of its own to wait for."""
        for process in self.all():
            if process.is_zombie and process.parent == os.getpid():
                os.waitpid(process.pid, os.WNOHANG)

    def wait_for_none_but(self, *names):
        eventually(self.running, lambda left: all(it.name in names for it in left))
        self.reap()

    def kill(self, process):
        """Whether it was still there. The second look rules out a number that was given anew."""
        with suppress(ProcessLookupError), open(os.pidfd_open(process.pid), "rb", 0) as pidfd:
            if process.pid in [it.pid for it in self.running(process.name)]:
                signal.pidfd_send_signal(pidfd.fileno(), signal.SIGKILL)
                return True
        return False


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(map(str.strip, line.split(":", 1)) for line in lines)


def holdings(pid):
    """How many descriptors and mounts it has."""
    directory = Path(f"/proc/{pid}")
    return len(os.listdir(directory / "fd")), (directory / "mountinfo").read_text().count("\n")


@pytest.fixture(name="descendants")
def adopted_descendants():
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) == 0
    made = Descendants()
    yield made
    prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))
    made.reap()


def namespaces_process(world):
    """The /proc directory of the default draft's remand-ns."""
    for directory in (Path(f"/proc/{pid}") for pid in all_pids()):
        with suppress(OSError, ValueError):
            program, served, _ = (directory / "cmdline").read_text().split("\0")
            if program.endswith("-ns") and Path(served).match(
                    f"{world.state}/projects/*/commons/default"):
                return directory
    raise AssertionError("remand-ns is not running")
