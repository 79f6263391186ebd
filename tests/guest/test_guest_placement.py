"""Where a jail's cgroup is made, and that it is gone afterwards."""

import signal

import pytest

from guest_cgroups import (CGROUPS, EXEC, HOG, Caller, assert_out_of_memory, assert_refused,
                           delegate, remand_cgroups, wait_for_cleanup)


@pytest.fixture
def occupant(guest, subtree):
    """The user, in `subtree` itself, which can then enable no controller."""
    return Caller.in_cgroup(guest, subtree)


@pytest.mark.parametrize("arguments, status", [
    ("sh -c 'sleep 1000 & exit 3'", 3),
    (HOG, 137),
    ("--time 1s sleep 1000", 124),
    ("/no/such/program", 127),
], ids=["exit", "out-of-memory", "time-limit", "not-found"])
def test_the_cgroup_is_gone_when_remand_returns(user, subtree, arguments, status):
    output = user.check(f"{EXEC} --memory 64M {arguments} || echo $?; echo {subtree}/*/")
    assert output.split() == [str(status), f"{subtree}/shell/"]


@pytest.mark.parametrize("target", ["", "-"], ids=["launcher", "process-group"])
def test_the_cgroup_is_removed_after_sigkill(guest, user, target):
    jail = user.start_jail("--pids 8")
    assert remand_cgroups(guest) == [jail.cgroup]
    user.check(f"kill -KILL {target}{jail.pid}")
    wait_for_cleanup(guest)


def test_the_janitor_holds_nothing_of_the_callers(guest, user):
    with user.start_jail("--pids 8"):
        held = guest.check("""
            janitor=$(dirname "$(grep -lsx remand-janitor /proc/[0-9]*/comm)")
            readlink "$janitor/cwd" "$janitor"/fd/*
        """, root=True)
    assert held.split() == ["/", "anon_inode:[pidfd]"]


def test_the_next_jail_removes_a_cgroup_whose_janitor_was_killed(guest, user, subtree):
    jail = user.start_jail("--pids 8")
    guest.check(f"""
        echo 1 >{subtree}/shell/cgroup.kill
        until grep -q 'populated 0' {subtree}/cgroup.events; do sleep 0.1; done
    """, root=True)
    assert remand_cgroups(guest) == [jail.cgroup]
    user.check(f"{EXEC} --pids 8 true")
    assert remand_cgroups(guest) == []


def test_one_jails_oom_kill_leaves_another_alone(guest, user):
    with user.start_jail("--memory 256M") as bystander:
        assert_out_of_memory(user.run(f"{EXEC} --memory 64M {HOG}"))
        assert remand_cgroups(guest) == [bystander.cgroup]
        assert "populated 1" in bystander.read("cgroup.events")


def test_a_jail_keeps_the_limits_of_the_cgroup_that_it_leaves(guest, user, subtree):
    guest.check(f"""
        cd {subtree}
        echo +cpu +memory +pids >cgroup.subtree_control
        echo 300M >shell/memory.max
        echo 75000 50000 >shell/cpu.max
        echo 100 >shell/pids.max
    """)
    with user.start_jail("--memory 1G --pids 8") as jail:
        assert jail.read("memory.max") == str(300 << 20)
        assert jail.read("cpu.max") == "150000 100000"
        assert jail.read("pids.max") == "9"


def test_a_controller_that_was_not_delegated_is_refused(guest, subtree):
    guest.check(f"""
        echo +pids >{subtree}/cgroup.subtree_control
        chown -R root {subtree}
    """, root=True)
    caller = Caller.in_cgroup(guest, delegate(guest, subtree))
    caller.check(f"{EXEC} --pids 8 true")
    assert_refused(caller.run(f"{EXEC} --pids 8 --memory 64M echo ran"), "memory", "delegated")
    assert remand_cgroups(guest) == []


def test_a_shell_at_the_top_of_its_subtree_gets_limits_and_is_put_back(occupant, subtree):
    result = occupant.run(f"""
        {EXEC} --memory 64M {HOG} || status=$?
        cat /proc/self/cgroup {subtree}/cgroup.subtree_control
        exit $status
    """)
    assert_out_of_memory(result)
    assert result.stdout == f"0::{subtree.removeprefix(CGROUPS)}\n"
    assert remand_cgroups(occupant.guest) == []


def test_a_vacated_cgroup_is_restored_after_sigkill(guest, occupant, subtree):
    jail = occupant.start_jail("--pids 8")
    assert sorted(remand_cgroups(guest)) == [jail.cgroup, f"{subtree}/remand-outside"]
    guest.check(f"kill -KILL -{jail.pid}")
    wait_for_cleanup(guest)
    occupant.check("true")


def test_a_failure_halfway_undoes_all(guest, occupant, subtree):
    guest.check(f"echo 2 >{subtree}/cgroup.max.descendants", root=True)
    assert_refused(occupant.run(f"{EXEC} --memory 64M echo ran"), "cgroup.max.descendants")
    assert remand_cgroups(guest) == []
    guest.check(f"echo 3 >{subtree}/cgroup.max.descendants", root=True)
    assert occupant.check(f"{EXEC} --memory 64M echo ran") == "ran\n"


def test_jails_start_and_end_together_in_a_vacated_cgroup(guest, occupant):
    output = occupant.check(f"""
        for limit in '--memory 64M' '--pids 8' '--cpus 1' '--cpus 1 --pids 8'; do
            for _ in 1 2 3; do {EXEC} $limit echo ran 2>&1; done &
        done
        wait
    """)
    assert output == "ran\n" * 12
    assert remand_cgroups(guest) == []


def test_root_gets_limits_in_the_root_cgroup(guest):
    guest.check(f"{EXEC} --memory 256M {HOG}", root=True)
    assert_out_of_memory(guest.run(f"{EXEC} --memory 64M {HOG}", root=True))
    assert remand_cgroups(guest) == []


def test_root_gets_limits_in_a_container_whose_cgroup_is_writable(guest, occupant):
    remount = f'umount {CGROUPS} && mount -t cgroup2 none {CGROUPS} && exec "$@"'
    via = [*occupant.place["via"], "unshare", "--mount", "--cgroup", "sh", "-c", remount, "sh"]
    assert_out_of_memory(guest.run(f"{EXEC} --memory 64M {HOG}", root=True, via=via))
    assert remand_cgroups(guest) == []


@pytest.mark.parametrize("rounds", [2, pytest.param(3334, marks=pytest.mark.thorough)])
def test_no_cgroup_is_left_after_many_jails(guest, user, subtree, rounds):
    limited = f"{EXEC} --memory 256M --pids 64"
    # Each round of three has a time limit of its own.
    signal.alarm(0)
    for _ in range(rounds):
        user.check(f"""
            {limited} true
            {limited} true
            {limited} sleep 1000 &
            until grep -qs . {subtree}/remand-jail-$!-*/inside/cgroup.procs; do kill -0 $!; done
            kill -KILL $!
        """)
    wait_for_cleanup(guest)
    assert guest.check(f"find {subtree} -type d").split() == [subtree, f"{subtree}/shell"]
