"""What a jail costs, beside one of bubblewrap's."""

import itertools
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from figures import medians_in_turn, print_ratio, print_size
from project import REMAND, Project, scratch_project

PROJECT_FILES = 1000
SYSTEM_FOLDERS = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"]


def ask_bwrap(option: str) -> str:
    return subprocess.run(["bwrap", option], capture_output=True, text=True, check=True).stdout


def bwrap_project_options(project: Project) -> list[str]:
    path, version = str(project.path), ask_bwrap("--version").strip()
    if "--overlay" not in ask_bwrap("--help"):
        print(f"  {version} has no --overlay. It binds the project instead, which is less work.")
        return ["--bind", path, path]

    print(f"  against {version}, with an overlay")
    upper, work = project.home / "upper", project.home / "work"
    upper.mkdir()
    work.mkdir()
    return ["--overlay-src", path, "--overlay", str(upper), str(work), path]


def bwrap_jail(project: Project) -> list[str]:
    """The least that is like a jail of remand's. It has no Landlock and no seccomp filter."""
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    for folder in filter(os.path.exists, SYSTEM_FOLDERS):
        if os.path.islink(folder):
            command += ["--symlink", os.readlink(folder), folder]
        else:
            command += ["--ro-bind", folder, folder]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    return [*command, *bwrap_project_options(project), "--chdir", str(project.path)]


def repeated_start() -> None:
    """a command on a draft whose keeper is running, against bwrap"""
    with scratch_project(PROJECT_FILES) as project:
        bwrap = bwrap_jail(project)
        ours, theirs, _ = medians_in_turn(300, {
            "remand exec /bin/true": lambda: project.seconds_for(REMAND, "exec", "/bin/true"),
            "bwrap --unshare-all ... /bin/true": lambda: project.seconds_for(*bwrap, "/bin/true"),
            "/bin/true, in no jail": lambda: project.seconds_for("/bin/true"),
        })
    print_ratio("ratio of medians, remand to bwrap", ours / theirs)


def first_start() -> None:
    """the first command on a new draft, and on one whose keeper has gone, against bwrap"""
    new_names = (f"new{number}" for number in itertools.count())

    def start_keeper(draft: str) -> float:
        seconds = project.seconds_for(REMAND, "exec", "--draft", draft, "/bin/true")
        project.discard(draft)
        return seconds

    with scratch_project(PROJECT_FILES) as project:
        bwrap = bwrap_jail(project)
        new, idle, theirs = medians_in_turn(50, {
            "remand exec /bin/true, new draft": lambda: start_keeper(next(new_names)),
            "remand exec /bin/true, no keeper": lambda: start_keeper("default"),
            "bwrap --unshare-all ... /bin/true": lambda: project.seconds_for(*bwrap, "/bin/true"),
        })
    print_ratio("ratio of medians, new draft to bwrap", new / theirs)
    print_ratio("ratio of medians, no keeper to bwrap", idle / theirs)


@contextmanager
def running_cat(project: Project, jail: list[str]) -> Iterator[Path]:
    """Gives the /proc folder of the jail's outermost process, once cat runs inside."""
    with subprocess.Popen([*jail, "/bin/cat"], cwd=project.path, env=project.environment, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        process.stdin.write(b"ready\n")
        assert process.stdout.readline(), f"{jail[0]} did not start"
        yield Path("/proc", str(process.pid))


def with_descendants(process: Path) -> Iterator[Path]:
    yield process
    for child in (process / "task" / process.name / "children").read_text().split():
        yield from with_descendants(Path("/proc", child))


def keeper_of(project: Project) -> Path:
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes().split(b"\0")
        except OSError:
            continue
        if words[0].endswith(b"remand-keeper") and bytes(project.path) in words:
            return process
    raise LookupError("the draft has no keeper")


def name_of(process: Path) -> str:
    return (process / "comm").read_text().strip()


def pss_bytes(process: Path) -> int:
    words = (process / "smaps_rollup").read_text().split()
    return int(words[words.index("Pss:") + 1]) * 1024


def print_pss(label: str, processes: set[Path]) -> None:
    sizes = sorted((name_of(one), pss_bytes(one)) for one in processes if name_of(one) != "cat")
    print_size(label, sum(size for _, size in sizes))
    for name, size in sizes:
        print_size(f"  {name}", size)


def own_memory() -> None:
    """the PSS of remand's own processes for one jail, beside bwrap's"""
    with scratch_project(PROJECT_FILES) as project:
        bwrap = bwrap_jail(project)
        with running_cat(project, [REMAND, "exec"]) as launcher:
            print_pss("remand, in all", {*with_descendants(launcher), keeper_of(project)})
        with running_cat(project, bwrap) as outermost:
            print_pss("bwrap, in all", set(with_descendants(outermost)))
