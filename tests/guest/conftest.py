"""Two guests, each booted once: `guest` has a shell as pid 1, and `systemd_guest` has systemd."""

import os
from pathlib import Path

import pytest

from guest_cgroups import CGROUPS, Caller, delegate
from guest_image import UID
from guest_machine import Guest


def boot(tmp_path_factory, systemd):
    kernel = os.environ.get("REMAND_TEST_KERNEL")
    if not kernel:
        pytest.skip("REMAND_TEST_KERNEL is unset: no kernel for the guest (see fetch-kernel)")
    return Guest(tmp_path_factory.mktemp("guest"), Path(kernel).resolve(),
                 Path(os.environ["REMAND"]), systemd)


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    with boot(tmp_path_factory, systemd=False) as machine:
        machine.check(f"echo +cpu +memory +pids >{CGROUPS}/cgroup.subtree_control", root=True)
        yield machine


@pytest.fixture(scope="session")
def systemd_guest(tmp_path_factory):
    with boot(tmp_path_factory, systemd=True) as machine:
        machine.check(f"systemctl start user@{UID}", root=True)
        yield machine


@pytest.fixture
def subtree(guest):
    """A new cgroup that the user owns. It has every controller, and has enabled none."""
    return delegate(guest)


@pytest.fixture
def user(guest, subtree):
    """The user, in a child of `subtree`."""
    guest.check(f"mkdir {subtree}/shell")
    return Caller.in_cgroup(guest, f"{subtree}/shell")
