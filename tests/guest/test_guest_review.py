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
