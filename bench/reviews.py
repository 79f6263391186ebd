"""What the review verbs cost in a large project, and with a large draft."""

import itertools
from pathlib import Path

from figures import medians_in_turn, print_ratio, print_size
from project import REMAND, Project, scratch_project, write_small_files


def status_by_project_size() -> None:
    """status with one change, in a project of 50,000 files against an empty one"""
    with scratch_project(50_000) as large, scratch_project() as empty:
        for project in large, empty:
            project.run(REMAND, "exec", "-q", "sh", "-c", "echo new >new.txt")
        in_large, in_empty = medians_in_turn(50, {
            "remand status, 50,000 files": lambda: large.seconds_for(REMAND, "status"),
            "remand status, no files": lambda: empty.seconds_for(REMAND, "status"),
        })
    print_ratio("ratio of medians, git's time included", in_large / in_empty)


def seconds_to_apply(project: Project) -> float:
    seconds = project.seconds_for(REMAND, "apply")
    project.wait_for_trash()
    return seconds


def apply_against_copy() -> None:
    """applying 10,000 new files of 1 KiB, against cp -a and a sync"""
    # Nothing is deleted between samples: ext4 is slow to make files where some were just freed.
    new_names = (f"copy{number}" for number in itertools.count())

    def apply() -> float:
        project.hold_copy(source, next(new_names))
        project.sync()
        return seconds_to_apply(project)

    def copy() -> float:
        project.sync()
        target = project.path / next(new_names)
        return (project.seconds_for("cp", "-a", source, target)
                + project.seconds_for("sync", "--file-system", target))

    with scratch_project() as project:
        source = make_source(project, 10_000)
        applying, copying = medians_in_turn(5, {"remand apply": apply, "cp -a, sync -f": copy})
    print_ratio("ratio of medians, apply to copy", applying / copying)


def replace_against_copy() -> None:
    """applying changes to 10,000 files of 1 KiB, against cp -a over them and a sync"""
    def apply() -> float:
        project.run(REMAND, "exec", "-q", "sh", "-c", 'for f in */*; do echo more >>"$f"; done')
        project.sync()
        return seconds_to_apply(project)

    def copy() -> float:
        project.sync()
        return (project.seconds_for("cp", "-a", f"{source}/.", project.path)
                + project.seconds_for("sync", "--file-system", project.path))

    with scratch_project(10_000) as project:
        source = make_source(project, 10_000)
        applying, copying = medians_in_turn(5, {"remand apply": apply, "cp -a, sync -f": copy})
    print_ratio("ratio of medians, apply to copy", applying / copying)


def make_source(project: Project, files: int) -> Path:
    source = project.home / "source"
    write_small_files(source, files)
    return source


def print_peaks(project: Project, command_lines: list[str]) -> None:
    for line in command_lines:
        print_size(f"remand {line}", project.peak_bytes_for(REMAND, *line.split()))


def memory_for_many_changes() -> None:
    """peak resident memory with 100,000 new files of 1 KiB"""
    with scratch_project() as project:
        project.hold_copy(make_source(project, 100_000), "copy")
        print_peaks(project, ["status", "status --json", "diff", "apply"])


def memory_for_a_huge_file() -> None:
    """peak resident memory with one new, sparse file of 10 GB"""
    with scratch_project() as project:
        project.run(REMAND, "exec", "-q", "truncate", "--size=10GB", "huge")
        print_peaks(project, ["status", "diff"])
