"""On a host where a wall cannot be raised, nothing runs, and doctor says the same as exec."""

import json
from errno import EINVAL, ENOSYS, EOPNOTSUPP, EPERM
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from support.descendants import eventually
from support.probes import AS_ROOT, WITHOUT_CALL, next_output
from support.world import REMAND


def prepared(script):
    return (*AS_ROOT, "sh", "-ec", f'{script}; exec "$@"', "sh")


def without(call, error):
    return (WITHOUT_CALL, call, error)


FORBIDDEN = ("run remand outside",)
HOSTS = {
    "namespaces are off": (
        prepared("echo 0 >/proc/sys/user/max_user_namespaces"),
        "namespaces",
        ("sysctl user.max_user_namespaces",),
    ),
    "namespaces are filtered": (without("unshare", EPERM), "namespaces", FORBIDDEN),
    "pid namespaces are off": (
        prepared("echo 0 >/proc/sys/user/max_pid_namespaces"),
        "namespaces",
        ("user.max_*_namespaces",),
    ),
    "the first mount is refused": (without("fsopen", EPERM), "namespaces", FORBIDDEN),
    "the root cannot be left": (without("pivot_root", EINVAL), "namespaces", ("chroot",)),
    "proc is masked": (
        prepared("mount --bind /dev/null /proc/version"),
        "namespaces",
        ("systempaths=unconfined",),
    ),
    "no landlock": (without("landlock_create_ruleset", ENOSYS), "landlock", ("Linux 5.19",)),
    "landlock is off": (without("landlock_create_ruleset", EOPNOTSUPP), "landlock", ("lsm=",)),
    "no seccomp": (without("seccomp", EINVAL), "seccomp", ("CONFIG_SECCOMP_FILTER",)),
}


@pytest.mark.parametrize("workspace", ["review", "direct"])
@pytest.mark.parametrize("host", HOSTS)
def test_the_command_does_not_run(world, host, workspace):
    caller, _, cures = HOSTS[host]
    done = world.host(*caller, REMAND, "exec", "--workspace", workspace, "echo", "ran", status=125)
    assert done.stdout == ""
    assert any(cure in done.stderr for cure in cures), done.stderr


def test_a_repeated_start_names_the_cure_too(world):
    with world.running_jail():
        world.jail("true")
        done = world.host(*without("fsopen", EPERM), REMAND, "exec", "true", status=125)
    assert any(cure in done.stderr for cure in FORBIDDEN), done.stderr


@pytest.mark.parametrize("host", HOSTS)
def test_doctor_names_the_cure(world, host):
    caller, name, cures = HOSTS[host]
    report = json.loads(world.host(*caller, REMAND, "doctor", "--json", status=1).stdout)
    (check,) = [check for check in report["checks"] if check["name"] == name]
    assert not report["ok"] and not check["ok"]
    assert any(cure in check["detail"] for cure in cures), check


# With those that HOSTS takes away, these are all the calls that raise a wall.
@pytest.mark.parametrize("call", """
    setns setsid fsconfig fsmount open_tree mount_setattr move_mount fchdir umount2 close_range
    landlock_add_rule landlock_restrict_self prctl capset
""".split())
def test_no_step_of_a_wall_fails_unnoticed(world, call):
    def run(missing, draft, status):
        command = [REMAND, "exec", "--workspace", "direct", "-d", draft, "echo", "ran"]
        return world.host(*without(missing, EPERM), *command, status=status).stdout

    assert run("acct", "used", 0) == "ran\n"
    assert run(call, "new", 125) == ""
    # A second jail starts from the root template of the first, and does not pivot.
    assert call == "umount2" or run(call, "used", 125) == ""


def test_a_jail_whose_maker_is_killed_runs_nothing(world):
    # With no keeper, the process that makes the jail is the first to call unshare.
    strace = ["strace", "-fo", "/dev/null", "-e", "inject=unshare:signal=KILL:when=1"]
    command = [REMAND, "exec", "--workspace", "none", "echo", "ran"]
    done = world.host(*strace, *command, status=125, env=world.traceable_env())
    assert done.stdout == "" and "makes the jail was killed" in done.stderr


def test_a_jails_maker_that_is_held_up_ends_with_the_launcher(world):
    log = world.outside / "log"
    log.write_text("")
    argv = ["strace", "-Dfo", log, "-e", "trace=pivot_root", "-e", "inject=pivot_root:signal=STOP",
            REMAND, "exec", "--workspace", "none", "echo", "ran"]
    with Popen(argv, cwd=world.project, env=world.traceable_env(), stdout=PIPE) as launcher:
        eventually(lambda: "stopped by SIGSTOP" in log.read_text())
        launcher.kill()
        assert next_output(launcher) == b""


def test_a_jail_that_cannot_report_its_walls_ends_and_says_so(world):
    # strace counts each process's calls, and with no keeper, init's report is the only first one.
    strace = ["strace", "-fo", "/dev/null", "-e", "inject=sendmsg:error=ENOBUFS:when=1"]
    command = [REMAND, "exec", "--workspace", "none", "echo", "ran"]
    done = world.host(*strace, *command, status=125, env=world.traceable_env())
    assert done.stdout == "" and "No buffer space" in done.stderr


def test_a_mount_inside_the_project_is_named(world):
    (world.project / "volume").mkdir()
    caller = prepared("mount -t tmpfs none volume; echo text >volume/file")
    done = world.host(*caller, REMAND, "exec", "cat", "volume/file", status=125)
    assert f"{world.project}/volume" in done.stderr and "--workspace direct" in done.stderr
    done = world.host(*caller, REMAND, "exec", "--workspace", "direct", "cat", "volume/file")
    assert done.stdout == "text\n"


def test_a_mount_that_comes_between_two_commands_is_named(world):
    (world.project / "volume").mkdir()
    caller = prepared(f"{REMAND} exec true; mount -t tmpfs none volume")

    done = world.host(*caller, REMAND, "exec", "ls", "volume", status=125)

    assert f"{world.project}/volume" in done.stderr


UNFIT_STATE = {
    "ramfs": "mount -t ramfs none $XDG_STATE_HOME",
    "overlay": "(cd $XDG_STATE_HOME; mkdir -p l u w; "
    "mount -t overlay -o userxattr,lowerdir=l,upperdir=u,workdir=w none .)",
}


@pytest.mark.parametrize("kind", UNFIT_STATE)
def test_state_that_cannot_hold_a_draft_is_named_with_cures_that_work(world, kind):
    world.write({"go/pkg/mod/module": "cached\n"}, world.home)

    def attempt(*flags, cure="true", **options):
        return world.host(*prepared(f"{UNFIT_STATE[kind]}; {cure}"), REMAND, "exec", *flags,
                          "cat", world.home / "go/pkg/mod/module",
                          env={"XDG_STATE_HOME": str(world.outside)}, **options)

    complaint = attempt(status=125).stderr
    assert f"is on {kind}" in complaint and "set XDG_STATE_HOME" in complaint
    assert attempt("--workspace", "direct").stdout == "cached\n"
    assert attempt(cure="XDG_STATE_HOME=~/elsewhere").stdout == "cached\n"


def test_remand_in_a_jail_says_why_it_cannot_run(world):
    nested = [REMAND, "exec", "--workspace", "none", "echo", "ran"]
    flags = ["--read", Path(REMAND).parents[1], "-e", "ASAN_OPTIONS=detect_leaks=0"]
    done = world.remand("exec", *flags, *nested, status=125)
    assert done.stdout == ""
    assert any(cure in done.stderr for cure in FORBIDDEN), done.stderr
