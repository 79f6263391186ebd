"""sudo makes a program believe that it is root, and gives it no privilege."""

import os
import shutil
import signal
import subprocess

import pytest

from support.probes import AS_ROOT, profile, program
from support.small_system import ON, add_small_system, run
from support.terminals import PROMPT, Terminal
from support.world import REMAND, TIMEOUT, until


@pytest.fixture
def small(world):
    add_small_system(world)
    return world


def test_the_system_can_be_written_only_with_sudo(small):
    acts = ["touch /new", "mkdir /usr/local/lib", "tee -a /etc/issue", "rm -f /usr/bin/vi",
            "mv /usr/share/doc /usr/share/old", "ln -s x /etc/link"]
    refused = small.jail("\n".join(f"! {act}" for act in acts), *ON)
    assert refused.stderr.count("Permission denied") == len(acts)
    run(small, "\n".join(f"sudo {act}" for act in acts))
    run(small, "touch a ~/a /tmp/a /var/tmp/a /dev/shm/a; echo >/dev/null")


def test_a_directory_that_the_image_names_and_opens_to_all_needs_no_sudo(world):
    add_small_system(world, environment=["GOPATH=/go", "GOROOT=/usr/share"])
    run(world, "touch $GOPATH/new")
    assert "denied" in world.jail("touch $GOROOT/new", *ON, status=1).stderr


def test_root_is_only_a_belief(small):
    assert run(small, "id -u; sudo id -u; sudo sudo id -g; sudo chown 7:7 /etc/issue").split() == \
        [str(os.getuid()), "0", "0"]
    lines = run(small, "sudo grep -E '^(Cap|NoNewPrivs|Uid)' /proc/self/status").splitlines()
    status = dict(line.split(":\t") for line in lines)
    assert {status[f"Cap{name}"] for name in ("Inh", "Prm", "Eff", "Amb")} == {"0" * 16}
    assert (status["NoNewPrivs"], status["Uid"].split()) == ("1", [str(os.getuid())] * 4)


def test_sudo_has_the_jails_denied_calls(small):
    run(small, "sudo mkdir /one")
    flags = profile(small, "syscalls: {deny: [mkdir, mkdirat]}")
    assert "not permitted" in small.jail("sudo mkdir /two", *ON, *flags, status=1).stderr


def test_a_jail_of_uid_0_takes_sudo_too(small):
    script = "! touch /new; sudo touch /new"
    assert "denied" in small.host(*AS_ROOT, REMAND, "exec", *ON, "sh", "-ec", script).stderr


def test_the_flags_that_readmes_use(small):
    show = "sh -c 'echo $A,$B,$HOME,$USER,$SUDO_UID,$TERM'"
    home, uid = small.home, os.getuid()
    cases = {
        f"sudo {show}": f",,/root,root,{uid},vt100",
        f"sudo -E {show}": f"a,,{home},root,{uid},vt100",
        f"sudo -EH {show}": f"a,,/root,root,{uid},vt100",
        f"sudo --preserve-env=A,C {show}": f"a,,/root,root,{uid},vt100",
        f"sudo -n -S -k -u root B='b b' -H A=c -- {show}": f"c,b b,/root,root,{uid},vt100",
        "sudo -v; sudo -k; sudo -K; echo none": "none",
        "sudo -s echo 'a;b' '$USER' '' c": "a;b root  c",
        "sudo -i pwd": "/root",
        "echo 'id -u' | sudo -s": "0",
        "echo 'echo $0' | sudo -i": "-sh",
        "cd /etc; sudo pwd": "/etc",
        "umask 077; sudo sh -c umask": "0077",
        "umask 0; sudo sh -c umask": "0022",
        "echo text | sudo -S cat": "text",
        "sudo sh -c 'exit 7' || echo $?": "7",
        "sudo true <&- && echo closed": "closed",
    }
    script = "\n".join(f"({case})" for case in cases)
    shown = run(small, script, "-e", "A=a", env={"TERM": "vt100"})
    assert dict(zip(cases, shown.splitlines())) == cases


@pytest.mark.parametrize("words, complaint", [
    ("", "name a command"), ("-Z true", "-Z is not an option"), ("-u", "-u needs a value"),
    ("-u postgres true", "cannot become postgres"), ("missing", "missing: command not found"),
    ("/etc/issue", "Permission denied")])
def test_what_sudo_cannot_run_gives_status_1(small, words, complaint):
    assert complaint in small.jail(f"sudo {words}", *ON, status=1).stderr


def test_a_real_sudo_does_not_get_in_the_way(small):
    run(small, "sudo ln -s /bin/false /usr/bin/sudo")
    assert run(small, "sudo id -u; PATH=/usr/local/bin:/usr/bin sudo id -u") == "0\n0\n"


def test_signals_reach_the_command_and_its_death_is_sudos(small):
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    for wrapper in [], ["sh", "-c", "setsid sudo \"$@\" & trap 'kill $!; wait $!' TERM; wait; "
                        "wait $!", "sh"]:
        with subprocess.Popen([REMAND, "exec", *ON, *(wrapper or ["sudo"]), "sh", "-c", script],
                              cwd=small.project, env=small.env, stdout=subprocess.PIPE) as jail:
            assert jail.stdout.readline() == b"ready\n"
            jail.terminate()
            assert jail.wait(TIMEOUT) == 9
    small.remand("exec", *ON, "sudo", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)
    assert run(small, "trap '' HUP; sudo sh -c 'kill -HUP $$; echo alive'") == "alive\n"


def test_in_a_session_of_the_callers_the_command_ends_with_a_killed_sudo(small):
    command = "trap 'touch /tmp/down; exit' HUP; touch /tmp/up; while :; do sleep 0.05; done"
    run(small, f"setsid sudo sh -c \"{command}\" & {until('test -e /tmp/up')}; kill -9 $!; "
               f"{until('test -e /tmp/down')}")


def check_job_control(terminal):
    terminal.sendline("sudo sh -c 'echo re''ady >/dev/tty; while read a; do echo $a twice; done'")
    terminal.expect_exact("ready\r\n")
    terminal.sendcontrol("z")
    assert "Stopped" in terminal.await_prompt()
    terminal.sendline("fg")
    terminal.expect_exact("twice")
    terminal.sendline("typed")
    terminal.expect_exact("typed twice")
    terminal.sendcontrol("c")
    terminal.await_prompt()
    assert terminal.last_status() == 128 + signal.SIGINT


def test_the_command_has_the_terminal_also_when_attached(small):
    terminal = Terminal(small, REMAND, "run", "-q", *ON, "-e", "PS1", "sh")
    terminal.await_prompt()
    check_job_control(terminal)

    jail, = (path.name for path in (small.state / "jails").iterdir() if not path.suffix)
    attached = Terminal(small, REMAND, "attach", jail, "sh")
    attached.expect_exact(PROMPT)
    assert "denied" in attached.run("touch /new")
    check_job_control(attached)
    for one in attached, terminal:
        one.sendline("exit 0")
        one.read()
        one.close()
        assert one.exitstatus == 0


def test_a_jail_that_has_filled_its_tmp_can_be_attached_to(small):
    with small.running_jail(*ON, *profile(small, "limits: {tmp: 1M}")) as jail:
        jail.run("for n in $(seq 300); do touch /tmp/$n; done", status=1)
        name, = (path.name for path in (small.state / "jails").iterdir() if not path.suffix)
        assert small.remand("attach", name, "sudo", "id", "-u").stdout == "0\n"


def test_sudo_sees_nothing_hidden_and_has_the_jails_limits(small):
    data = small.outside / "data"
    small.write({"open": "open\n", "key": "hidden\n"}, data)
    script = f"sudo cat {data}/* || sudo chmod 644 {data}/key || sudo mv {data}/key /"
    assert small.jail(script, *ON, "--read", data, "--hide", data / "key", status=1).stdout == \
        "open\n"
    show = "cat /proc/self/limits /proc/self/cgroup /proc/self/oom_score_adj"
    assert run(small, f"sudo {show}") == run(small, show)
    small.jail("sudo sleep 1000", *ON, "--time", "1s", status=124)


def test_what_sudo_leaves_running_ends_with_the_jail(small):
    script = f"sudo sh -c 'touch /tmp/up; exec sleep 1000' & {until('test -e /tmp/up')}"
    named = small.remand("exec", *ON, "sh", "-c", script).stderr.split("ended with the jail: ")[1]
    assert "sudo" in named and "init" not in named


def test_on_the_hosts_system_sudo_says_what_it_needs(world):
    program(world.project / "install", "#!/bin/sh\nsudo true\nexit 3\n")
    for command in ["sudo", "true"], ["sh", "-c", "true && sudo true"], ["./install"]:
        done = world.remand("exec", *command, status=None)
        assert done.returncode and "start the jail with --system NAME" in done.stderr
    assert "--system" not in world.remand("exec", "missing", status=127).stderr


@pytest.mark.parametrize("name, hide", [("sudo", ""), ("sudo-rs", ""), ("sudo", "/usr/bin/curl")])
def test_the_hosts_own_sudo_is_replaced(world, name, hide):
    """In a mount namespace of the test's, where /usr/bin has one, or a link to one."""
    real = program(world.outside / "bin" / name, "#!/bin/sh\necho real\n")
    if name != "sudo":
        real.with_name("sudo").symlink_to(name)
    shutil.copy(shutil.which("busybox"), world.outside / "bin/sh")
    flags = profile(world, f"extends: []\nfiles: {{hide: [{hide}]}}")
    script = f"mount --bind {world.outside}/bin /usr/bin; /usr/bin/sudo; {REMAND} exec -q " \
             f"{' '.join(flags)} --workspace none sh -c '/usr/bin/sudo; :'"
    done = world.host(*AS_ROOT, "sh", "-ec", script)
    assert done.stdout == "real\n"
    assert done.stderr.startswith("sudo: a jail cannot change the host's system")
