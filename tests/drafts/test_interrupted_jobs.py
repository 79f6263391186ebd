"""A job fails, is killed, or outlives its keeper. The next one does what it has left."""

import os
import signal
from contextlib import ExitStack

import pytest

from support.descendants import eventually, look_at
from support.history import history_directory, points
from support.keepers import end_keepers, job_of, keeper_pid, stopped_job, traced, worker_pid
from support.side_by_side import settled_jail
from support.world import TIMEOUT


@pytest.fixture
def jail(world):
    """Its index has to take in each commit of the host's."""
    world.commit({"a": "1\n"})
    with world.running_jail() as running:
        running.run("echo jail >mine; git add mine")
        world.jail("true")
        yield running


@pytest.mark.parametrize("looker", ["a new jail", "the running one"])
def test_a_killed_catch_up_is_done_again(world, jail, looker):
    """Each is about to make its first lock file."""
    keeper = keeper_pid(world)
    with traced(keeper, "/dev/null", "-f", "-e", "symlinkat", "-e", "inject=symlinkat:signal=KILL"):
        # One that began earlier is not traced, and could take in the commit.
        eventually(lambda: not job_of(keeper))
        world.commit({"b": "host\n"})
        for _ in range(3):
            assert "could not catch up" in world.jail("true").stderr
    eventually(lambda: not job_of(keeper))

    look = "git --no-optional-locks status --short"
    if looker == "a new jail":
        result = world.jail(look)
        assert (result.stdout, result.stderr) == ("A  mine\n", "")
    else:
        eventually(lambda: jail.run(look), lambda seen: seen == "A  mine\n")


def test_builds_stay_right_while_the_draft_cannot_follow_the_hosts_git(world, jail):
    jail.run("echo >main.c")
    with traced(keeper_pid(world), "/dev/null", "-f", "-e", "inject=symlinkat:error=EIO"):
        eventually(lambda: not job_of(keeper_pid(world)))
        world.commit({"b": "host\n"})
        world.host("cp", "/bin/true", "program")

        assert "could not catch up" in world.jail("test main.c -nt program").stderr


def test_a_catch_up_does_not_take_the_mount_point_for_the_overlay(world, jail):
    keeper = keeper_pid(world)
    with stopped_job(world, lambda: world.commit({"b": "host\n"})):
        os.kill(worker_pid(world), signal.SIGKILL)
        jail.process.wait(TIMEOUT)
        eventually(lambda: not look_at(keeper) or look_at(keeper).is_zombie)

    assert world.jail("git status --short").stdout == "A  mine\n"
    assert not list(world.state.glob("projects/*/drafts/default/layers/project/merged/*"))


def wait_for_end(pid):
    eventually(lambda: not look_at(pid) or look_at(pid).is_zombie)


@pytest.mark.thorough
@pytest.mark.parametrize("verb, later", [
    (["status"], []), (["exec", "touch", "c"], [303]), (["apply", "a", "b", "d"], [302, 0]),
])
def test_a_job_that_has_lost_its_worker_leaves_an_owed_point_to_the_next_verb(world, verb, later):
    def write_much_and_end():
        jail.run("truncate --size 9M a b; mkdir d; seq -f d/%g 300 | xargs touch")
        jail.close()

    with settled_jail(world) as jail:
        with stopped_job(world, write_much_and_end) as job:
            end_keepers(world)
    wait_for_end(job)

    assert (history_directory(world) / "owed").exists()
    world.remand(*verb)
    assert points(world)[0]["command"] == ["sh"]
    assert [point["changes"] for point in points(world)] == [302, *later]


@pytest.mark.thorough
@pytest.mark.parametrize("host_saves", [False, True])
def test_a_baseline_is_finished_after_its_worker_only_if_the_host_has_saved(world, host_saves):
    world.commit({"d/a": "1\n"})
    world.jail("true")
    with ExitStack() as jails:
        with stopped_job(world, lambda: jails.enter_context(world.running_jail())) as job:
            if host_saves:
                world.write({"d/a": "2\n"})
                eventually(lambda: list(world.state.glob("**/saves/bases")))
            jails.close()
            end_keepers(world)
    wait_for_end(job)

    assert len(list(world.state.glob("**/saves/baseline-*"))) == host_saves


@pytest.mark.thorough
def test_a_baseline_from_before_an_apply_in_auto_does_not_hold_up_the_next(world):
    flags = "--workspace", "auto"
    world.commit({"d/a": "1\n"})
    world.jail("true", *flags)
    with ExitStack() as jails:
        started = []
        with stopped_job(world, lambda: started.append(
                jails.enter_context(world.running_jail(*flags)))):
            started[0].run("touch new")
            jails.close()

            with world.running_jail(*flags):
                eventually(lambda: list(world.state.glob("**/saves/baseline-*")))
