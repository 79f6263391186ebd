"""The main line, on the distribution's kernel, which may be much older than the host's."""

import json

import pytest


@pytest.mark.parametrize("root", [False, True], ids=["user", "root"])
def test_changes_are_held_shown_and_applied(guest, root):
    project = guest.check("""
        cd "$(mktemp -d -p .)"
        git init --quiet
        mkdir old
        echo before | tee edited deleted old/file >/dev/null
        git add .
        git -c user.name=Test -c user.email=test@example.org commit --quiet -m start
        pwd
    """, root=root).strip()

    def in_project(script):
        return guest.check(f"cd {project}; {script}", root=root)

    in_project("remand exec sh -ec 'echo after >edited; rm -r deleted old; echo new >added'")
    assert in_project("git status --porcelain") == ""
    assert in_project("remand exec cat edited") == "after\n"

    changes = json.loads(in_project("remand status --json"))["changes"]
    assert {change["path"]: change["kind"] for change in changes} == {
        "added": "added", "deleted": "deleted", "edited": "modified", "old/file": "deleted"}
    assert "\n-before\n+after\n" in in_project("remand diff")

    in_project("remand apply")
    assert in_project("grep -r . -- * | sort") == "added:new\nedited:after\n"
    assert json.loads(in_project("remand status --json"))["changes"] == []


def test_commits_are_merged_applied_and_undone(guest):
    shown = guest.check("""
        cd "$(mktemp -d -p .)"
        git init --quiet
        git config user.name Test
        git config user.email test@example.org
        seq 20 >file
        git add file
        git commit --quiet -m start
        remand exec -q sh -ec 'sed -i 1d file; git commit --quiet -am jail'
        echo host >>file
        remand apply --merge >/dev/null
        echo $(git log --format=%s) $(wc -l <file)
        remand undo >/dev/null
        echo $(git log --format=%s) $(wc -l <file)
    """)

    assert shown == "jail start 20\nstart 21\n"
