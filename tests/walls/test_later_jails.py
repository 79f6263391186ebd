"""Nothing that a jail wrote, whether straight or by an apply, widens a later jail or is run."""

import json
import os
import signal
import tempfile
from subprocess import DEVNULL, PIPE, Popen

import pytest

from support.descendants import eventually
from support.probes import profile, program, refusal
from support.small_system import ON, add_small_system
from support.world import REMAND, snapshot

AUTO = ("--workspace", "auto")


def test_no_grant_leads_through_a_link_that_was_applied_to_another_project(world):
    library = world.home / "src/library"
    world.write({"docs/page": "page", "key": "private"}, library)
    (library / "manual").symlink_to("docs")
    grant = ("--read", library / "manual")
    world.jail("true", cwd=library)
    assert world.jail(f"cat {library}/manual/page", *grant).stdout == "page"

    world.jail("ln -sfn . manual", *AUTO, cwd=library)

    done = world.remand("exec", *grant, "cat", library / "key", status=1)
    assert "a jail could have written" in done.stderr


@pytest.mark.parametrize("name", ["key", "k*"])
def test_a_link_on_the_way_to_a_hidden_file_is_not_turned_unasked(world, name):
    world.write({"v1/key": "private", "v2/page": ""})
    (world.project / "now[1]").symlink_to("v1")
    hide = ("--hide", f"now$INDEX/{name}")
    env = {"INDEX": "[1]"}

    world.jail("ln -sfn v2 'now[1]'; ln -s v2 other", *AUTO, *hide, env=env)

    assert world.jail("cat v1/key", *hide, env=env, status=1).stdout == ""
    assert (world.project / "other").is_symlink()


@pytest.mark.parametrize("given, script", [
    ("./base.yaml", "echo 'env: {pass: [KEY]}' >base.yaml"),
    ("./child.yaml", "echo 'env: {pass: [KEY]}' >base.yaml"),
    ("./link.yaml", "echo 'env: {pass: [KEY]}' >wide; ln -sf wide link.yaml"),
    ("mine", "echo 'env: {pass: [KEY]}' >base.yaml"),
])
def test_a_profile_in_the_project_is_not_changed_unasked(world, given, script):
    world.write({"base.yaml": "description: base", "child.yaml": "extends: ./base.yaml"})
    (world.project / "link.yaml").symlink_to("base.yaml")
    (world.config / "profiles").mkdir(parents=True)
    (world.config / "profiles/mine.yaml").symlink_to(world.project / "base.yaml")

    world.jail(script + "; : >other", "-p", given, *AUTO)

    assert world.jail("echo $KEY", "-p", given, env={"KEY": "private"}).stdout == "\n"
    assert (world.project / "other").exists()


@pytest.mark.parametrize("text, warns", [("files: {hide: key}", True), ("description: x", False)])
def test_a_jail_that_could_lift_what_the_project_hides_is_warned_of(world, text, warns):
    world.write({".remand.yaml": text})
    direct = ("exec", "--workspace", "direct")

    assert ("widen later jails" in world.remand(*direct, "true").stderr) == warns
    assert "widen" not in world.remand(*direct, "--read", ".remand.yaml", "true").stderr


def test_a_jail_that_could_turn_the_link_to_its_profile_is_warned_of(world):
    world.write({"mine.yaml": "workspace: direct"}, world.outside)
    (world.project / "link.yaml").symlink_to(world.outside / "mine.yaml")

    assert "widen later jails" in world.remand("exec", "-p", "./link.yaml", "true").stderr
    assert world.remand("exec", "-p", world.outside / "mine.yaml", "true").stderr == ""


@pytest.mark.parametrize("path", ["~/data/key", "$HOME/data/key"])
def test_a_decoy_of_the_same_spelling_takes_nothing_from_hide(world, path):
    world.write({"data/key": "private", "data/page": "page"}, world.home)
    flags = ("--read", world.home / "data", "--hide", path, *AUTO)

    world.jail(f"mkdir -p './{path}'", *flags)

    assert world.jail("cat ~/data/page ~/data/key || :", *flags).stdout == "page"


def test_a_secrets_command_runs_no_program_that_a_jail_wrote(world):
    program(world.outside / "vault", "#!/bin/sh\necho the-real-value")
    flags = profile(world, "secrets: {env: TOKEN, from: 'command:vault', hosts: a.test}")
    env = {"PATH": f"{world.project}/.venv/bin:{world.outside}:{world.env['PATH']}"}
    world.jail(f"""mkdir -p .venv/bin; cd .venv/bin
        echo 'echo ran | tee {world.outside}/ran; exit 1' >vault; chmod +x vault""", *AUTO)

    world.jail("test -n $TOKEN", *flags, env=env)

    assert not (world.outside / "ran").exists()
    (world.outside / "vault").unlink()
    assert ".venv/bin" in refusal(world, *flags, env=env)


@pytest.mark.parametrize("option", ["--put", "--report"])
def test_a_link_in_a_private_home_is_not_followed_from_outside(world, option):
    world.write({"f": "mine"}, world.outside)
    world.jail(f"ln -s {world.outside}/f ~/link")
    (link,) = world.state.glob("projects/*/homes/default/link")

    assert "a jail could have written" in refusal(world, option, link)
    assert (world.outside / "f").read_text() == "mine"


def test_a_link_that_comes_after_the_start_has_begun_is_not_followed_by_put(world):
    """The plan writes nothing, so the first mkdir comes between the plan and the copy."""
    world.write({"f": "private"}, world.outside)
    world.write({"d/f": "public"})
    log = world.outside / "log"
    log.touch()
    argv = ["strace", "-Do", log, "-e", "inject=mkdirat:signal=STOP:when=1",
            REMAND, "exec", "--put", "d/f", "true"]
    with Popen(argv, cwd=world.project, env=world.traceable_env(), stdin=DEVNULL, stderr=PIPE,
               text=True) as launcher:
        try:
            eventually(log.read_text, lambda text: "stopped by SIGSTOP" in text)
            world.host("sh", "-ec", f"mv d old; ln -s {world.outside} d")
        finally:
            launcher.send_signal(signal.SIGCONT)

        assert "a jail could have written" in launcher.stderr.read()


def test_no_link_in_the_draft_leads_the_working_directory_out(world):
    """Until its exec, pid 1 has the launcher's descriptors, among them a fresh home's lock."""
    world.commit({"sub/file": ""})
    flags = "--home", "fresh", "--report", world.outside / "report"
    world.jail("mv sub other; ln -s other sub")
    world.jail("test -e file", *flags, cwd=world.project / "sub")

    for fd in range(3, 7):
        world.jail(f"ln -sfn /proc/self/fd/{fd} sub")
        assert "in the jail" in refusal(world, *flags, cwd=world.project / "sub")


def test_no_link_leads_out_on_a_system_where_pid_1_has_yet_to_exec(world):
    add_small_system(world)
    world.commit({"sub/file": ""})
    fd = os.open(world.outside, os.O_RDONLY)
    world.jail(f"rm -r sub; ln -s /proc/self/fd/{fd} sub")

    complaint = refusal(world, *ON, cwd=world.project / "sub", pass_fds=[fd])

    os.close(fd)
    assert "in the jail" in complaint


def test_a_home_is_kept_on_another_file_system_with_its_links_as_links(world):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        world.jail(f"cd; mkdir -m 750 d; echo left >d/f; ln -s {world.outside} link; mkfifo fifo",
                   "--home", "fresh", "--keep-home", other)

        kept = snapshot(other)
    assert kept["d"] == ("dir", 0o750, None) and kept["d/f"][2] == b"left\n"
    assert kept["link"] == ("symlink", 0, str(world.outside))


def test_a_report_can_go_to_a_pipe_of_the_callers(world):
    reader, writer = os.pipe()
    world.jail("true", "--report", f"/dev/fd/{writer}", pass_fds=[writer])
    os.close(writer)

    with open(reader) as report:
        assert json.load(report)["exit_status"] == 0
