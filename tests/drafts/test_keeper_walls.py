"""The keeper, its worker and their jobs are confined. Each is looked at from outside."""

import os
import shutil
from pathlib import Path

import pytest

from support.descendants import status_of
from support.keepers import keeper_pid, stopped_job, worker_pid
from support.world import TOOLS

CAP_DAC_OVERRIDE = 1 << 1
BOTH = pytest.mark.parametrize("pid_of", [keeper_pid, worker_pid])


@pytest.fixture(autouse=True)
def project(world):
    world.env["API_KEY"] = "the caller's"
    world.commit({"a": "1\n"})


def variables_of(pid):
    entries = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return {entry.partition("=")[0] for entry in entries if entry}


def namespace_of(pid, kind):
    return os.readlink(f"/proc/{pid}/ns/{kind}")


def draft_of(world):
    """Makes the draft, and sends its keeper away."""
    world.jail("echo jail >>a")
    world.remand("gc")
    (draft,) = world.state.glob("projects/*/drafts/default")
    return draft


@BOTH
def test_it_has_none_of_the_callers_environment(world, pid_of):
    with world.running_jail() as jail:
        assert "API_KEY" in variables_of(jail.process.pid)
        assert variables_of(pid_of(world)) == set()


@BOTH
def test_it_has_a_network_namespace_with_no_address(world, pid_of):
    with world.running_jail() as jail:
        launcher, pid = jail.process.pid, pid_of(world)

        assert namespace_of(launcher, "net") == namespace_of("self", "net")
        assert namespace_of(pid, "net") != namespace_of("self", "net")
        assert "127.0.0.1" not in Path(f"/proc/{pid}/net/fib_trie").read_text()


@BOTH
def test_it_has_one_seccomp_filter_more_than_its_caller(world, pid_of):
    with world.running_jail() as jail:
        inherited = int(status_of(jail.process.pid)["Seccomp_filters"])
        status = status_of(pid_of(world))

        assert int(status["Seccomp_filters"]) == inherited + 1 and status["NoNewPrivs"] == "1"


@pytest.mark.parametrize("who, calls", [
    ("none", "connect execve fsopen inet ptrace setns unix write"),
    ("keeper", "execve fsopen write"),
    ("worker", "write")])
def test_the_filters_leave_no_network_and_the_worker_no_program_or_mount(world, who, calls):
    assert world.host(TOOLS / "filtered-calls", who).stdout.split() == calls.split()


def test_the_worker_has_one_capability_and_only_over_the_users_own_files(world):
    with world.running_jail():
        keeper, worker = status_of(keeper_pid(world)), status_of(worker_pid(world))
        mapped = Path(f"/proc/{worker_pid(world)}/uid_map").read_text().split()

    assert int(keeper["CapEff"], 16) > CAP_DAC_OVERRIDE
    assert [int(worker[f"Cap{kind}"], 16) for kind in ("Eff", "Prm", "Inh", "Amb")] == [
        CAP_DAC_OVERRIDE, CAP_DAC_OVERRIDE, 0, 0]
    assert mapped == [str(os.geteuid()), str(os.geteuid()), "1"]


def test_the_worker_records_bases_beneath_a_directory_that_a_jail_has_closed(world):
    world.write({"d/f": "1\n2\n3\n4\n"})
    world.jail("sed -i s/4/jail/ d/f; chmod 0 d/f d")
    world.write({"d/f": "host\n2\n3\n4\n"})
    world.jail("chmod 755 d; chmod 644 d/f")
    world.remand("apply", "--merge")

    assert (world.project / "d/f").read_text() == "host\n2\n3\njail\n"


@pytest.mark.parametrize("place", ["the draft", "the project", "elsewhere"])
def test_the_worker_writes_only_in_the_draft(world, place):
    """It follows a link that is in the place of this file, so only Landlock is in its way."""
    draft = draft_of(world)
    target = {"the draft": draft, "the project": world.project}.get(place, world.outside) / "stamp"
    (draft / "since").unlink()
    (draft / "since").symlink_to(target)

    done = world.jail("true", status=0 if place == "the draft" else 125)

    assert target.exists() == (place == "the draft")
    assert ("Permission denied" in done.stderr) == (place != "the draft")


@pytest.mark.parametrize("place", ["the draft", "the project", "elsewhere"])
def test_the_worker_reads_only_the_draft_and_the_project(world, place):
    draft = draft_of(world)
    target = {"the draft": draft, "the project": world.project}.get(place, world.outside) / "record"
    shutil.move(draft / "draft", target)
    (draft / "draft").symlink_to(target)

    done = world.jail("true", status=125 if place == "elsewhere" else 0)

    assert ("Permission denied" in done.stderr) == (place == "elsewhere")


@pytest.mark.parametrize("name", ["work", "merged"])
def test_the_keeper_follows_no_link_that_the_worker_could_have_made(world, name):
    """This one stays in the draft, so that the worker has no objection."""
    layer = draft_of(world) / "layers/project"
    (layer / name).rename(layer / "moved")
    (layer / name).symlink_to("moved")

    assert "overlay" in world.jail("true", status=125).stderr

    (layer / name).unlink()
    (layer / "moved").rename(layer / name)
    assert world.jail("cat a").stdout == "1\njail\n"


def test_the_launcher_follows_no_link_that_the_worker_could_have_made(world):
    """It makes a record there for each rename of a host's directory."""
    world.write({"d/f": "1\n", "e/f": "1\n"})
    records, elsewhere = draft_of(world) / "layers/project/lifts", world.outside / "elsewhere"
    elsewhere.mkdir()
    os.utime(elsewhere, (0, 0))
    with world.running_jail() as jail:
        jail.run("mv d moved")
        records.rename(records.with_name("away"))
        records.symlink_to(elsewhere)
        jail.run("mv e moved || true")

    assert elsewhere.stat().st_mtime == 0


def test_a_catch_up_gets_only_the_variables_that_git_needs_and_no_network(world):
    world.env["GIT_CONFIG_NOSYSTEM"] = "1"
    with world.running_jail() as jail:
        keeper = keeper_pid(world)
        jail.run("git commit -q --allow-empty -m jail")
        with stopped_job(world, lambda: world.commit({"b": "host\n"})) as job:
            variables, network = variables_of(job), namespace_of(job, "net")

        assert variables == {"HOME", "PATH", "GIT_CONFIG_NOSYSTEM"}
        assert b"API_KEY" not in Path(f"/proc/{keeper}/fd/0").read_bytes()
        assert network == namespace_of(keeper, "net") != namespace_of("self", "net")
