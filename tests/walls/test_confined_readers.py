"""The launcher and the small verbs confine a process before it reads what a jail wrote."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from errno import EPERM
from pathlib import Path

import pytest

from support import hook
from support.probes import IS_SANITIZED, WITHOUT_CALL, profile
from support.world import REMAND, TOOLS, until

LOOKS = "open,openat,openat2,lstat,newfstatat,statx,unlinkat"
WALLS = {"landlock_restrict_self", "seccomp"}


def looks_at(world, name, *arguments, **options):
    """Runs remand. For each of its calls that names `name`, whether the caller was confined."""
    traces = world.root / "traces"
    traces.mkdir()
    world.host("strace", "-ff", "-qq", "-s", "4096", "-o", traces / "of", "-e",
               f"trace={LOOKS},{','.join(WALLS)},clone,clone3", REMAND, *arguments,
               env=world.traceable_env(), **options)
    lines = {path.suffix[1:]: path.read_text().splitlines() for path in traces.iterdir()}
    children = set(re.findall(r"^clone.* = (\d+)$", "\n".join(sum(lines.values(), [])), re.M))

    def follow(pid, walls):
        for line in lines[pid]:
            call, result = line.partition("(")[0], line.rpartition(" = ")[2]
            if call in WALLS and result == "0":
                walls = walls | {call}
            elif call.startswith("clone") and result in lines:
                yield from follow(result, walls)
            elif name in line:
                yield walls == WALLS

    return {answer for pid in lines.keys() - children for answer in follow(pid, set())}


def attempts(world, readable):
    world.write({"file": ""}, world.outside)
    lines = world.host(TOOLS / "confined-child", readable, world.outside / "file").stdout
    return dict(line.split() for line in lines.splitlines())


def test_a_reading_child_can_read_what_it_is_given_and_do_nothing_else(world):
    control = attempts(world, "unconfined")
    assert control.pop("exec") == "ENOENT" and set(control.values()) == {"ok"}

    assert attempts(world, world.outside) == {
        "stdin": "EBADF", "read": "ok", "write": "EACCES", "chmod": "ENOSYS", "socket": "ENOSYS",
        "signal": "ENOSYS", "exec": "ENOSYS", "variable": "ENOENT"}
    assert attempts(world, world.project)["read"] == "EACCES"


EXEC = ("exec", "-q", "--workspace", "none")
LEAVES_A_TREE = ("sh", "-c", "mkdir ~/left ~/left/by-the-jail")


def test_a_home_is_compared_by_a_confined_process(world):
    report = world.outside / "report"

    assert looks_at(world, "by-the-jail", *EXEC, "--report", report, *LEAVES_A_TREE) == {True}
    assert "left/by-the-jail" in json.loads(report.read_text())["home_changes"]


def test_a_home_is_filled_and_removed_by_a_confined_process(world):
    world.write({"tree/by-the-jail": ""})

    assert looks_at(world, "by-the-jail", *EXEC, "--home", "fresh", "--put", "tree",
                    "true") == {True}
    assert not list(world.state.glob("fresh-homes/*"))


def test_a_confined_process_copies_links_into_a_home_and_out_of_it(world):
    world.write({"tree/file": "text"})
    (world.project / "tree/link").symlink_to("file")

    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        world.remand(*EXEC, "--home", "fresh", "--put", "tree", "--keep-home", f"{elsewhere}/kept",
                     "true")
        assert Path(elsewhere, "kept/tree/link").readlink() == Path("file")


def test_a_home_is_copied_to_another_file_system_by_a_confined_process(world):
    elsewhere = Path(tempfile.mkdtemp(dir="/dev/shm"))
    try:
        assert elsewhere.stat().st_dev != world.root.stat().st_dev
        assert looks_at(world, "by-the-jail", *EXEC, "--home", "fresh", "--keep-home",
                        elsewhere / "kept", *LEAVES_A_TREE) == {True}
        assert (elsewhere / "kept/left/by-the-jail").is_dir()
    finally:
        shutil.rmtree(elsewhere)


def test_a_home_is_filled_before_a_secret_is_fetched(world):
    world.write({"was-put": "a-long-value"})
    fetch = f"cat {world.state}/fresh-homes/*/home/was-put"
    flags = profile(world, f"secrets: {{env: TOKEN, hosts: a.test, from: 'command:{fetch}'}}")

    done = world.jail("printf $TOKEN", *flags, "--home", "fresh", "--put", "was-put")

    assert len(done.stdout) == len("a-long-value")


def memory_of(pid):
    """Its writable memory, but for the shadow that a sanitizer reserves."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights = line.split()[:2]
            start, end = (int(address, 16) for address in span.split("-"))
            if rights.startswith("rw") and end - start < 64 << 20:
                memory.seek(start)
                yield memory.read(end - start)


@pytest.mark.parametrize("size", [40, 10_000])
@pytest.mark.parametrize("source", ["file:{}", "command:cat {}", "env:KEY"])
def test_the_launcher_keeps_no_secret_for_its_later_children(world, source, size):
    value = "".join(f"k{number:04}" for number in range(size // 5))
    world.write({"key": value}, world.outside)
    given = source.format(world.outside / "key")
    flags = profile(world, f"secrets: {{env: TOKEN, hosts: a.test, from: '{given}'}}")
    world.env["KEY"] = value if source == "env:KEY" else "unused"

    with world.running_jail(*flags) as jail:
        memory = b"".join(memory_of(jail.process.pid))

    # Freed memory loses its first bytes. The one copy is the variable, which a child wipes.
    # ASan reads the environment into a buffer of its own.
    assert b"KEY=" in memory
    assert memory.count(value[20:40].encode()) == (source == "env:KEY") * (1 + IS_SANITIZED)


@pytest.mark.parametrize("verb", [("hook",), ("init", "--hook")], ids=["hook", "init"])
def test_the_agents_settings_are_parsed_by_a_confined_process(world, verb):
    hook.as_claude(world)
    world.commit({hook.SHARED: "{}"})

    assert looks_at(world, hook.SHARED, *verb, input=json.dumps(hook.event(world, "ls"))) == {True}


def test_the_kind_of_a_project_is_found_by_a_confined_process(world):
    world.write({"by-the-jail/Cargo.toml": ""})

    assert looks_at(world, '"by-the-jail"', "init") == {True}
    assert "cargo fetch" in (world.project / ".remand.yaml").read_text()


def test_settings_above_the_project_are_parsed_by_a_confined_process(world):
    world.write({"dotfiles/versions": "20\n", ".nvmrc": "22\n"}, world.home)
    world.write({"mise.toml": 'tools.go = "1"\n'}, world.project.parent)
    (world.home / ".node-version").symlink_to("dotfiles/versions")
    world.jail("true", "--write", world.home / "dotfiles")
    trace = world.outside / "trace"

    done = world.host("strace", "-f", "-y", "-o", trace, "-e", "trace=read,execve,seccomp", REMAND,
                      "exec", "cat", "../mise.toml", "../../.node-version", "../../.nvmrc",
                      env=world.traceable_env())

    assert done.stdout == 'tools.go = "1"\n20\n22\n'
    planning = trace.read_text().partition("remand-init")[0]
    launcher = planning.split()[0]
    outer, linked, own = (set(re.findall(rf"^(\d+) +read\(\d+<\S*/{name}>", planning, re.M))
                          for name in ("mise.toml", "versions", ".nvmrc"))
    confined = set(re.findall(r"^(\d+) +seccomp\(", planning, re.M))
    assert own == {launcher} and launcher not in outer | linked
    assert len(outer | linked) == 2 and outer | linked <= confined
    assert len(re.findall(r"execve\(\S*remand-settings", planning)) == 1


def test_settings_above_the_project_stay_out_where_nothing_can_be_confined(world):
    world.write({".npmrc": "save-exact=true\n", ".nvmrc": "22\n"}, world.home)
    assert "rc, since" not in explain_where_nothing_can_be_confined(world, status=0).stdout
    world.write({".nvmrc": "20\n"}, world.project.parent)

    rows = explain_where_nothing_can_be_confined(world, status=0).stdout

    assert re.search(r"left out of the jail: \S*/src/.nvmrc, since .*Landlock", rows)
    assert rows.count("src/.nvmrc") == 1


def test_the_parser_of_an_outer_projects_settings_knows_no_other_credential(world):
    token = "a-token-of-the-user-" * 5
    world.write({".npmrc": f"registry=https://a.example/{token}/\n"}, world.home)
    world.write({".yarnrc": f"registry https://a.example/{token}/\n",
                 "uv.toml": "offline = true # its-own-file\n"}, world.project.parent)
    trace = world.outside / "trace"
    # The reader of the later file is stopped once it has all of that.
    with subprocess.Popen(
            ["strace", "-f", "-o", trace, "-P", world.project.parent / "uv.toml", "-e",
             "trace=read", "-e", "inject=read:signal=STOP:when=2", REMAND, "explain", "-e",
             f"PASSED={token}"], env={**world.traceable_env(), "KEY": token}, cwd=world.project,
            stdout=subprocess.DEVNULL, start_new_session=True) as tracer:
        try:
            world.host("sh", "-c", until(f"grep -qs 'stopped by' {trace}"))
            parser, = re.findall(r"^(\d+) +--- stopped by", trace.read_text(), re.M)
            memory = b"".join(memory_of(parser))
        finally:
            os.killpg(tracer.pid, signal.SIGKILL)

    assert b"its-own-file" in memory and token[:40].encode() not in memory


def test_the_first_line_of_a_script_is_examined_by_a_confined_process(world):
    world.write({"script": "#!/by-the-jail/shell\n"})
    (world.project / "script").chmod(0o755)

    assert looks_at(world, "by-the-jail", "exec", "./script", status=127) == {True}


def test_the_network_log_is_read_by_a_confined_process(world):
    assert looks_at(world, "network-log", "log") == {True}


def test_the_command_log_is_read_by_a_confined_process(world):
    assert looks_at(world, "command-log", "log", "--commands") == {True}


def test_git_reads_the_projects_index_confined(world):
    world.commit({"tracked": ""})
    world.write({".remand.yaml": "files: {hide: [.env]}", ".env": ""})

    assert looks_at(world, '".git/index"', "explain") == {True}


@pytest.mark.parametrize("setup", [
    "git update-index --split-index",
    "git config core.fsmonitor 'touch ran'; git config core.untrackedCache true",
    "git config index.threads 4; git config index.recordOffsetTable true; git reset -q --hard",
    "git config --global trace2.eventTarget ~/trace; git config --global safe.directory '*'",
    "git config uploadpack.allowFilter true; mv .git ../origin; rm -r *;"
    "git clone -q --sparse --filter=blob:none file://$PWD/../origin .;"
    "git sparse-checkout set --sparse-index none",
    "mkdir -p ~/git/bin ~/git/libexec/git-core; cd ~/git/bin; touch git; chmod +x git;"
    r"""printf '#!/bin/bash -e\nread -r g <<<"$(type -p git)"\n$g "$@" | cat\n' >git""",
], ids=["split index", "fsmonitor", "threads", "trace", "partial clone", "wrapper"])
def test_the_confined_git_answers_in_other_setups_too(world, setup):
    world.commit({"tracked": "", "deep/file": ""})
    world.host("sh", "-ec", setup)
    env = {"PATH": f"{world.home}/git/bin:{world.env['PATH']}"}

    assert world.jail("git config user.name", env=env).stdout == "Test\n"
    assert "git tracks it" in world.jail("true", "--hide", "deep", env=env, status=125).stderr
    assert not (world.project / "ran").exists()


def explain_where_nothing_can_be_confined(world, *flags, status):
    return world.host(WITHOUT_CALL, "landlock_restrict_self", EPERM, REMAND, "explain", *flags,
                      status=status)


def test_an_untrusted_profile_is_parsed_only_by_a_confined_process(world):
    world.write({".remand.yaml": "limits: {time: 7m}"})

    assert "7m" in world.remand("explain").stdout
    assert "Landlock" in explain_where_nothing_can_be_confined(world, status=2).stderr
    world.remand("trust")
    assert "7m" in explain_where_nothing_can_be_confined(world, status=0).stdout


def test_a_file_that_may_name_a_provider_is_searched_only_by_a_confined_process(world):
    world.write({"agent.yaml": "provider: {files: [.env]}"}, world.outside)
    flags = ("-p", world.outside / "agent.yaml")
    explain_where_nothing_can_be_confined(world, *flags, status=0)
    world.write({".env": ""})

    world.remand("explain", *flags)
    assert "Landlock" in explain_where_nothing_can_be_confined(world, *flags, status=2).stderr


def test_the_helper_that_parses_logins_has_none_of_the_callers_variables(world):
    world.write({"agent.yaml": "login: ~/.token"}, world.outside)
    trace = world.outside / "trace"

    world.host("strace", "-f", "-v", "-s", "4096", "-o", trace, "-e", "trace=execve", REMAND, *EXEC,
               "-p", world.outside / "agent.yaml", "true",
               env={**world.traceable_env(), "KEY": "the-callers-key"})

    launcher, *others = trace.read_text().splitlines()
    helper, = [line for line in others if "remand-login" in line]
    assert "the-callers-key" in launcher and "the-callers-key" not in helper
