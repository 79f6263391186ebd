"""--learn: what a command looked for, the host has, and the jail lacked."""

import json
import os
import platform
import re
import resource
import shlex
import signal
import socket
from dataclasses import dataclass

import pytest

from support.probes import IS_SANITIZED, cap, next_output, profile, program, started
from support.terminals import Terminal
from support.world import REMAND

NOTHING = "remand: --learn found no path that the host has and the jail lacked\n"
# A process cannot sleep while it moves to another tracing thread, so none does.
ON_ONE_THREAD = "syscalls: {deny: ppoll}"
needs_moves = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 parks")


@dataclass
class Advice:
    text: str
    flags: str
    profile: str

    def line(self, start):
        found, = re.findall(rf"^  {re.escape(start)}.*", self.text, re.M)
        return found


def learn(world, script, *flags, **options):
    text = world.jail(f"exec 2>/dev/null; set +e; {script}\ntrue", "--learn", *flags,
                      **options).stderr
    flags = re.search(r"To grant them:\n  (.*)\n", text)
    return Advice(text, flags[1] if flags else "", text.partition("or in a profile:\n")[2])


def at_home(world, *names):
    world.write(dict.fromkeys(names, "text\n"), world.home)


def test_it_names_what_the_host_has_and_grants_nothing(world):
    at_home(world, ".toolrc", "unused")
    script = "ls ~/.toolrc ~/nowhere /sys/fs /etc/passwd /usr/nowhere nowhere >/dev/null"

    advice = learn(world, script)

    assert advice.flags == "--read ~/.toolrc"
    assert "nowhere" not in advice.text and "unused" not in advice.text
    assert world.jail("cat ~/.toolrc", "--learn", status=1).stdout == ""
    assert learn(world, script, "--read", "~/.toolrc").text == NOTHING
    assert world.jail(f"{script} 2>&1 || true").stderr == ""


@pytest.mark.parametrize("name", ["a b", "it's", "$HOME", "a: #b", '"*"', "é"])
def test_the_flags_and_the_profile_grant_that_very_path(world, name):
    at_home(world, f"data/{name}")
    path = world.home / "data" / name

    advice = learn(world, f"cat {shlex.quote(str(path))}")

    by_flags = world.host("sh", "-c", f'remand exec {advice.flags} cat "$0"', path)
    by_profile = world.remand("exec", *profile(world, advice.profile), "cat", path)
    assert by_flags.stdout == by_profile.stdout == "text\n"


@pytest.mark.parametrize("name", ["a\x1b]52;c;?\a", "a\nremand: b", "a\\", "\udcff"])
def test_a_name_that_cannot_be_shown_as_it_is_gets_no_flag(world, name):
    at_home(world, f"data/{name}")

    advice = learn(world, f"cat ~/data/{shlex.quote(name)}")

    assert not advice.flags and "control character" in advice.text
    assert advice.text.count("\n") == 2 and advice.text.replace("\n", "").isprintable()


def test_every_way_to_look_for_a_path_is_seen(world):
    ways = {"stat": "os.stat(path)", "access": "os.access(path, 0)", "chdir": "os.chdir(path)",
            "exec": "os.execv(path, ['x'])", "relative": "open(os.path.relpath(path))",
            "at": "os.open(path[1:], 0, dir_fd=os.open('/', os.O_PATH))",
            "thread": "ThreadPoolExecutor().submit(open, path).result()"}
    at_home(world, *ways)
    world.write({"look.py": "import os\nfrom concurrent.futures import *\n" + "".join(
        f"path = '{world.home / name}'\ntry: {code}\nexcept OSError: pass\n"
        for name, code in ways.items())})

    assert learn(world, "python3 -ISB look.py").flags.split()[1::2] == [
        f"~/{name}" for name in sorted(ways)]


def test_a_link_in_the_project_is_followed_to_what_is_missing(world):
    program(world.home / "tools/python", "#!/bin/sh\n")
    (world.project / "python").symlink_to(world.home / "tools/python")

    assert learn(world, "./python").flags == "--read ~/tools/python"


def test_the_same_name_is_seen_again_where_it_leads_elsewhere(world):
    deep = "/".join(["d" * 100] * 4)
    at_home(world, "a/name", "b/name", "c/name", "linked", deep)
    world.write({"look.py": f"""
import os
from concurrent.futures import ThreadPoolExecutor
def look(path):
    try: open(path)
    except OSError: pass
os.chdir("{world.home}")
for name in "abc":
    os.makedirs(name + "/in")
other = ThreadPoolExecutor(1)
other.submit(int).result()
look("../name"); os.chdir("a/in")
look("../name"); os.fchdir(os.open("../../b/in", os.O_PATH))
look("../name"); other.submit(os.chdir, "../../c/in").result()
look("../name")
look("/tmp/link"); os.symlink("{world.home}/linked", "/tmp/link"); look("/tmp/link")
look("{world.home}/{deep}")
"""})

    assert learn(world, "python3 -ISB look.py").flags.split()[1::2] == [
        "~/a/name", "~/b/name", "~/c/name", f"~/{deep}", "~/linked"]


@pytest.mark.parametrize("rules", ["{}", ON_ONE_THREAD], ids=["own", "shared"])
def test_busy_processes_starve_no_other(world, rules):
    script = """mkfifo /tmp/go
        (read _ </tmp/go; for n in $(seq 100); do test -e /usr; done; : >/tmp/done) &
        for n in $(seq 32); do (until test -e /tmp/done; do :; done) & done
        echo >/tmp/go; wait"""

    assert world.jail(script, "--learn", *profile(world, rules)).stderr == NOTHING


def with_turns(world, before, body, *flags):
    """Runs `body` in children that take turns at the tracer with their parent. Each prints whether
    another thread traces it at the end."""
    world.write({"turns.py": f"""
import ctypes, os, signal, sys, threading
def tracer():
    return open("/proc/self/status").read().split("TracerPid:")[1].split()[0]
first = tracer()
for n in range(10):
    (asked, ask), (told, tell) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        {before}
        for turn in range(6):
            os.write(ask, b"."); os.read(told, 1)
            {body}
        os.write(1, b"moved " if tracer() != first else b"stayed ")
        os._exit(0)
    os.close(ask)
    while os.read(asked, 1):
        os.stat("/usr"); os.write(tell, b".")
    assert os.waitpid(child, os.WUNTRACED | os.WCONTINUED) == (child, 0)
"""})
    return world.remand("exec", "--learn", *flags, "python3", "-ISB", "turns.py")


@needs_moves
def test_a_process_notices_nothing_of_its_move_to_another_thread(world):
    at_home(world, *(f"{turn}/file" for turn in range(6)))
    before = ("signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGUSR1]); "
              "signal.signal(signal.SIGALRM, lambda *_: 0); "
              "signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)")
    makes = ('os.mkdir(name := f"/tmp/{n}-{turn}", 0o500); '
             "assert os.stat(name).st_mode == 0o40500; "
             "assert signal.pthread_sigmask(signal.SIG_BLOCK, []) == {signal.SIGUSR1}")

    assert with_turns(world, before, makes).stdout == "moved " * 10
    done = with_turns(world, "", f'n or os.access(f"{world.home}/{{turn}}/file", 0)')
    assert done.stdout.startswith("moved ") and done.stderr.count("--read") == 6


@needs_moves
@pytest.mark.parametrize("before, rules", [
    ("ctypes.CDLL(None).prctl(4, 0)", "{}"),
    ("threading.Thread(target=signal.pause).start()", "{}"),
    ("", ON_ONE_THREAD),
    ("", "limits: {pids: 50, required: false}"),
], ids=["undumpable", "threads", "filter", "pids"])
def test_a_process_stays_with_its_thread_where_a_move_could_harm(world, before, rules):
    done = with_turns(world, before, 'os.stat("/usr")', *profile(world, rules))

    assert done.stdout == "stayed " * 10


@needs_moves
@pytest.mark.thorough
def test_stops_kills_and_spawns_work_as_ever_during_moves(world):
    world.write({"storm.py": """
import os, signal, time
def tracer():
    return open("/proc/self/status").read().split("TracerPid:")[1].split()[0]
def work(n):
    for turn in range(12):
        os.mkdir(f"/tmp/{n}-{turn}")
    os.write(1, b"moved " if tracer() != first else b"")
    os._exit(signal.pthread_sigmask(signal.SIG_BLOCK, []) != set())
first = tracer()
# The command itself never moves, so its calls make turns for all the others.
if os.fork():
    while not (ended := os.waitpid(-1, os.WNOHANG))[0]:
        os.stat("/usr")
    os._exit(ended[1] != 0)
for n in range(300):
    child = os.fork() or work(n)
    while True:
        time.sleep(n % 10 * 0.00002)
        os.kill(child, signal.SIGSTOP)
        if not os.WIFSTOPPED(status := os.waitpid(child, os.WUNTRACED)[1]):
            break
        assert os.WSTOPSIG(status) == signal.SIGSTOP
        os.kill(child, signal.SIGCONT)
    assert status == 0
for n in range(300, 500):
    child = os.fork() or work(n)
    time.sleep(n % 50 * 0.00004)
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] in (0, signal.SIGKILL)
os.environ["PATH"] = "/nowhere:" * 12 + os.environ["PATH"]
for n in range(100):
    assert os.waitpid(os.posix_spawnp("true", ["true"], {}), 0)[1] == 0
"""})

    assert "moved" in world.remand("exec", "--learn", "python3", "-ISB", "storm.py").stdout


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer reserves terabytes")
def test_the_tracing_thread_does_not_take_the_callers_size_of_stack(world):
    def limit():
        cap()
        resource.setrlimit(resource.RLIMIT_STACK, (2 << 30,) * 2)

    assert world.jail("true", "--learn", preexec_fn=limit).stderr == NOTHING


@needs_moves
@pytest.mark.thorough
def test_the_tracing_threads_are_bounded(world):
    world.write({"many.py": """
import os, signal
for n in range(140):
    (asked, ask), (told, tell) = os.pipe(), os.pipe()
    if not os.fork():
        for turn in range(4):
            os.stat("/usr"); os.write(ask, b"."); os.read(told, 1)
        signal.pause()
    for turn in range(4):
        os.read(asked, 1); os.stat("/usr"); os.write(tell, b".")
print(len(os.listdir("/proc/1/task")))
"""})

    assert int(world.jail("exec python3 -ISB many.py", "--learn").stdout) == 1 + 128


def test_busy_orphans_go_on_and_hide_no_dead_process_from_init(world):
    with world.running_jail("--learn") as jail:
        jail.run("for n in 1 2 3 4; do "
                 "( (until test -e /tmp/end; do :; done; : >/tmp/$n) & ); done")
        listed, = json.loads(world.remand("ps", "--json").stdout)
        world.remand("attach", listed["id"], "sh", "-c",
                     "for n in $(seq 20); do pid=$(true & echo $!); "
                     "while kill -0 $pid 2>/dev/null; do sleep 0.001; done; done")
        jail.run(": >/tmp/end; for n in 1 2 3 4; do until test -e /tmp/$n; do :; done; done")


def test_many_paths_give_way_to_their_directory_but_never_to_the_home(world):
    many = [f"data/sets/{n}/file" for n in range(100)]
    few = ["notes/a", "notes/b", "one", "two", "three"]
    at_home(world, *many, *few)

    advice = learn(world, "cd; cat " + " ".join(many + few))

    assert advice.flags.split()[1::2] == [
        "~/data/sets", "~/notes/a", "~/notes/b", "~/one", "~/three", "~/two"]
    assert advice.line("~/data/sets").endswith("(100 paths in it)")


def test_the_misses_of_searches_and_what_the_jail_made_are_left_out(world):
    for name in "true", "only-here":
        program(world.outside / "bin" / name, "#!/bin/sh\n")
    at_home(world, "src/.editorconfig", ".editorconfig", "src/lib/a", ".toolrc", ".cache/made/a")
    script = ("env true; env only-here; cat ../.editorconfig ../../.editorconfig "
              "../../../.editorconfig ../lib/a ~/.toolrc; ls ~/.cache/made; mkdir -p ~/.cache/made")

    advice = learn(world, script, "-e", f"PATH={world.outside}/bin:/usr/bin:/bin")

    assert advice.flags.split()[1::2] == ["~/.toolrc", "~/src/lib/a",
                                          f"{world.outside}/bin/only-here"]


def test_credentials_are_marked_and_get_no_flag(world):
    files = [".ssh/config", ".aws/credentials", ".config/gh/hosts.yml", ".bashrc", "other/.env",
             "other/server.pem", "xdg/gh/hosts.yml", "dotfiles/gnupg/secring"]
    at_home(world, *files, ".cargo/env", "deploy/a/id_rsa", "plain/a", "plain/cacert.pem")
    (world.home / ".gnupg").symlink_to("dotfiles/gnupg")
    (world.home / "harmless").symlink_to(".ssh/config")
    directories = [".cargo", ".config", "deploy", "dotfiles"]

    advice = learn(world, "cd; ls -d plain harmless " + " ".join(files + directories),
                   env={"XDG_CONFIG_HOME": str(world.home / "xdg")})

    assert advice.flags == "--read ~/plain"
    for name in *files, *directories, "harmless":
        assert re.search(rf"^  ~/{re.escape(name)}[:,].*no flag.*credentials", advice.text, re.M)


def test_no_paths_give_way_to_a_directory_with_credentials(world):
    files = [f"service/{n}" for n in range(5)]
    at_home(world, *files, "service/.env")

    assert learn(world, "cd; cat " + " ".join(files)).flags.split()[1::2] == [
        f"~/{name}" for name in files]


def test_what_is_hidden_and_remands_own_get_no_flag(world):
    at_home(world, "private/a")
    script = f"ls ~/private/a {world.state}/projects {world.state.parent}"

    advice = learn(world, script, "--hide", "~/private")

    assert not advice.flags
    assert advice.line("~/private/a").endswith("--hide hides it")
    assert "remand's own state" in advice.line("~/.local/state/remand/projects")
    assert learn(world, script).flags == "--read ~/private/a"


def test_a_link_that_a_jail_could_have_written_gets_no_flag(world):
    at_home(world, "diary/a", "shared/file")
    (world.home / "mine").symlink_to("diary")
    world.jail(f"ln -s {world.home}/diary ~/shared/docs", "--write", "~/shared")

    advice = learn(world, "cat ~/shared/docs/a ~/mine/a")

    assert advice.flags == "--read ~/mine/a"
    assert advice.line("~/mine/a").endswith("which leads to ~/diary/a")
    assert advice.line("~/shared").endswith("a jail could have written the link ~/shared/docs")


def test_a_write_to_a_read_only_grant_is_named(world):
    at_home(world, "notes/file", "out/a", "read/a", ".local/bin/a")
    script = ("cd; echo >>notes/file; mkdir out/new read; cat read/a; touch .local/bin/new; "
              "touch /usr/new /new")

    advice = learn(world, script, "--read", "~/notes", "--read", "~/out", "--read", "~/read")

    assert advice.flags == "--write ~/notes/file --write ~/out"
    assert "no flag" in advice.line("~/.local/bin") and "/usr" not in advice.text
    assert (world.home / "notes/file").read_text() == "text\n"
    world.jail("echo >>~/notes/file; mkdir ~/out/new", *profile(world, advice.profile))


def test_the_list_and_what_is_kept_are_bounded(world):
    at_home(world, *map(str, range(50)))
    flood = "import os\nfor n in range(700): os.access(f'/{n}' + '/aaaaaaa' * 500, 0)"

    advice = learn(world, f'cd; cat $(seq 0 49); python3 -ISc "{flood}"')

    assert advice.flags.count("--read") == 20 and "  and 30 more\n" in advice.text
    assert "too many paths" in advice.text


def test_the_host_is_looked_at_only_after_the_end(world):
    script = f"exec 2>/dev/null; cat {world.outside}/early {world.outside}/late; echo; read _"
    world.write({"early": ""}, world.outside)
    with started(world, script, "--learn",
                 caller=["sh", "-c", 'exec "$@" 2>&1', "sh"]) as jail:
        (world.outside / "early").rename(world.outside / "late")
        jail.stdin.close()
        text = b"".join(iter(lambda: next_output(jail), b"")).decode()

    assert f"--read {world.outside}/late" in text and "early" not in text


def test_the_launcher_itself_looks_for_none_of_the_paths(world):
    """Its confined child does. strace -f would keep init from tracing."""
    at_home(world, "by-the-jail")

    done = world.host("strace", "-e", "trace=%file", "-o", world.root / "trace", REMAND, "exec",
                      "--learn", "sh", "-c", "ls ~/by-the-jai''l || :", env=world.traceable_env())

    calls = (world.root / "trace").read_text()
    assert "--read ~/by-the-jail" in done.stderr
    assert "/.ssh" in calls and "by-the-jail" not in calls


def test_a_signal_interrupts_no_traced_call(world):
    code = """
import os, signal
caught = []
signal.signal(signal.SIGALRM, lambda *_: caught.append(1))
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
calls = 0
while (calls := calls + 1) < 5000 or len(caught) < 200:
    os.stat("/usr")
signal.setitimer(signal.ITIMER_REAL, 0)
"""
    assert world.remand("exec", "--learn", "python3", "-ISc", code).stderr == NOTHING


def test_statuses_stops_and_the_time_limit_work_as_ever(world):
    stops = ("sh -c 'kill -STOP $$; echo second' & "
             "until grep -q '^State:.[tT]' /proc/$!/status && sleep 0.01; do :; done; "
             "echo first; while kill -CONT $! 2>/dev/null; do sleep 0.01; done; exit 7")
    busy = "for n in 1 2 3 4 5 6 7 8; do while :; do test -e /usr; done & done; wait"

    assert world.jail(stops, "--learn", status=7).stdout == "first\nsecond\n"
    world.jail("kill -USR1 $$", "--learn", status=128 + signal.SIGUSR1)
    assert NOTHING in world.jail(busy, "--learn", "--time", "0.5s", status=124).stderr


def test_ctrl_z_stops_the_job_and_fg_resumes_it(world):
    program(world.project / "job", "#!/bin/sh\necho waiting; read line; echo got $line\n")
    shell = Terminal(world, "/bin/bash", "--norc", "--noediting", "-ib")
    shell.await_prompt()
    shell.sendline("remand exec --learn ./job")
    shell.expect_exact("waiting")
    shell.sendcontrol("z")
    assert "Stopped" in shell.await_prompt()
    shell.sendline("fg")
    shell.expect_exact("./job")
    assert "got line" in shell.run("line")
    shell.ptyproc.fileobj.close()
    shell.wait()


def test_the_command_cannot_trace_init(world):
    assert world.jail("cat /proc/1/environ", "--learn", status=1).stderr.startswith(
        "cat: /proc/1/environ: Permission denied")


def test_under_another_tracer_the_refusal_names_the_cause(world):
    done = world.host("strace", "-f", "-e", "trace=none", "-o", os.devnull, REMAND, "exec",
                      "--workspace", "none", "--learn", "echo", "ran", status=125,
                      env=world.traceable_env())

    assert "no other tracer" in done.stderr and not done.stdout


def test_with_no_room_for_a_queued_signal_it_is_refused_and_does_not_hang(world):
    done = world.host("prlimit", "--sigpending=0", REMAND, "exec", "--learn", "--time", "5s",
                      "echo", "ran", status=125)

    assert "cannot trace the command" in done.stderr and not done.stdout


def test_a_write_into_a_missing_directory_is_named(world):
    at_home(world, "data/fixtures/a", "logs/old", "own/a", ".ssh/a", "tools/bin/a",
            ".config/autostart/a")
    script = ("cd; ls data/fixtures; for path in data/fixtures/out.csv logs/old nowhere/a own/new "
              ".ssh/new tools/bin/new .config/autostart/new; do echo x >$path; done; mkdir own")

    advice = learn(world, script, env={"PATH": f"{world.env['PATH']}:{world.home}/tools/bin"})

    assert advice.flags == "--write ~/data/fixtures --write ~/logs/old"
    assert "credentials" in advice.line("~/.ssh")
    assert "own programs" in advice.line("~/tools/bin")
    assert "own programs" in advice.line("~/.config/autostart")
    world.jail("echo x >~/data/fixtures/out.csv", *profile(world, advice.profile))
    assert (world.home / "data/fixtures/out.csv").read_text() == "x\n"


@pytest.mark.parametrize("flags", [(), ("--allow", "a.test")], ids=["traced", "trapped"])
def test_a_socket_is_named_and_a_powerful_one_gets_no_flag(world, flags):
    # One of four such lengths is that of a connect which the launcher traps.
    plain = [f"pg/{'s' * n}" for n in (1, 2, 3, 4)]
    powerful = ["a/docker.sock", "a/bus", "ssh-x/a", "a/S.gpg-agent", "a/keys"]
    world.write({"dial.py": """import socket, sys
for path in sys.argv[1:]: print(socket.socket(socket.AF_UNIX).connect_ex(path))"""})
    servers = [socket.socket(socket.AF_UNIX) for _ in plain + powerful]
    for server, name in zip(servers, plain + powerful):
        (world.home / name).parent.mkdir(exist_ok=True)
        server.bind(str(world.home / name))
        server.listen()
    dial = "python3 -IS dial.py " + " ".join(f"~/{name}" for name in [*plain, *powerful, "none"])

    advice = learn(world, dial, *flags, env={"SSH_AUTH_SOCK": str(world.home / "a/keys")})

    assert advice.flags == " ".join(f"--socket ~/{name}" for name in plain)
    assert "all that its server offers" in advice.line("~/pg/ssss")
    assert all("no flag" in advice.line(f"~/{name}") for name in powerful)
    assert world.jail(dial, *profile(world, advice.profile)).stdout == "0\n" * 4 + "2\n" * 6
    for server in servers:
        server.close()
