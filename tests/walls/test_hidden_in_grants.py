"""What is hidden in a read-only grant or a cache stays so, whatever the host does to its name."""

import subprocess

import pytest

from support.probes import AS_ROOT, inside, profile
from support.world import REMAND

FILES = {"tool/conf/key": "secret", "tool/conf/plain": "plain", "tool/lib/a": "a"}
HIDE = ("--hide", "~/tool/conf/key")
REPLACEMENTS = {
    "saved by a rename": "sed -i s/$/2/ conf/key",
    "moved away and written": "mv conf/key ../backup; echo secret >conf/key",
    "removed and written": "rm conf/key; echo secret >conf/key",
    "its directory replaced": "cp -r conf ../new; mv conf ../old; mv ../new conf",
}


def leaks(jail, directory="~/tool"):
    return jail.run(f"grep -rs secret {directory} || :")


@pytest.mark.parametrize("change", REPLACEMENTS)
@pytest.mark.parametrize("grant", ["read", "cache", "live"])
def test_a_file_stays_hidden_when_the_host_replaces_it(world, grant, change):
    world.write(FILES, world.home)
    flags = () if grant == "live" else profile(world, f"files: {{{grant}: ~/tool}}")
    with world.running_jail(*flags, *HIDE) as jail:
        if grant == "live":
            world.remand("allow", "--read", "~/tool")
        world.host("sh", "-ec", REPLACEMENTS[change], cwd=world.home / "tool")
        world.jail("true", *flags, *HIDE)

        assert leaks(jail) == ""
        assert jail.run("cat ~/tool/conf/plain ~/tool/lib/a") == "plaina"


@pytest.mark.parametrize("path", ["conf/later", "new/later"])
def test_a_path_stays_hidden_when_the_host_makes_it(world, path):
    world.write({"tool/conf/plain": ""}, world.home)
    world.jail("true", "--read", "~/tool")
    with world.running_jail("--read", "~/tool", "--hide", f"~/tool/{path}") as jail:
        world.write({path: "secret"}, world.home / "tool")
        assert leaks(jail) == ""


def test_a_skills_credentials_stay_hidden_when_the_host_saves_them(world):
    skill = world.home / ".claude/skills/a"
    world.write({"SKILL.md": "text", ".env": "secret"}, skill)
    with world.running_jail("-p", "claude") as jail:
        world.host("sed", "-i", "s/$/2/", skill / ".env")
        assert leaks(jail, skill) == ""
        assert jail.run(f"cat {skill}/SKILL.md") == "text"


def test_the_rest_of_the_grant_is_as_on_the_host(world):
    tool = world.home / "tool"
    world.write(FILES, world.home)
    world.host("sh", "-ec", "ln -s lib/a link; mkfifo pipe; chmod 750 conf; chmod +x conf/plain",
               cwd=tool)
    listing = f"find {tool} ! -name key -printf '%p %y %m %l\\n' | sort"
    with world.running_jail("--read", tool, *HIDE) as jail:
        assert jail.run(listing) == world.host("sh", "-c", listing).stdout
        world.write({"lib/new": "new", "conf/plain": "edited"}, tool)
        assert jail.run(f"cat {tool}/lib/new {tool}/conf/plain") == "newedited"
    for act, path in ("create", "new"), ("create", "lib/other"), ("write", "conf/plain"):
        assert inside(world, act, tool / path, flags=("--read", tool, *HIDE)) == "EROFS"


def test_saves_beside_a_hidden_file_do_not_disturb_a_start(world):
    world.write(FILES, world.home)
    saving = "import os\nwhile True: open('new', 'w').write('plain'); os.rename('new', 'plain')"
    with subprocess.Popen(["python3", "-c", saving], cwd=world.home / "tool/conf") as editor:
        try:
            for _ in range(10):
                world.jail("test -f ~/tool/conf/plain", "--read", "~/tool", *HIDE)
        finally:
            editor.kill()


def test_a_file_in_a_git_directory_outside_stays_hidden_when_the_host_saves_it(world):
    world.commit({"a": ""})
    world.git("worktree", "add", "-q", "../side")
    token = world.project / ".git/token"
    token.write_text("secret")
    flags = ("--project", world.project.parent / "side", "--hide", token)
    with world.running_jail(*flags) as jail:
        world.host("sh", "-ec", f"sed -i s/$/2/ {token}; git -C ../side commit -qm a --allow-empty")
        world.jail("true", *flags)
        assert leaks(jail, token.parent) == ""
        jail.run(f"test -e {token}")


def test_a_mount_of_a_deleted_file_beside_a_hidden_one_does_not_stop_a_start(world):
    """As a container's /etc/resolv.conf is, once its host has saved that."""
    world.write({**FILES, "source": ""}, world.home)
    world.host(*AS_ROOT, "sh", "-ec", "mount --bind ~/source ~/tool/conf/plain; rm ~/source; "
               f"{REMAND} exec --read ~/tool {' '.join(HIDE)} cat ~/tool/lib/a")


def test_a_start_says_which_directories_do_not_follow_the_host(world):
    world.write({**FILES, ".claude/skills/a/SKILL.md": "", ".claude/skills/a/.env": ""}, world.home)
    assert "does not see" not in world.remand("exec", "-p", "claude", "true").stderr
    start = ("exec", "--read", "~/tool", *HIDE, "true")
    assert f"replaced files in the directories of {world.home}/tool" in world.remand(*start).stderr
    assert world.remand(*start).stderr == ""


def test_that_notice_does_not_pass_a_missing_path_off_as_a_hidden_file(world):
    world.write(FILES, world.home)
    start = ("exec", "--read", "~/tool", "--hide", "~/tool/conf/a")
    assert f"such as {world.home}/tool/conf/key;" in world.remand(*start, *HIDE, "true").stderr
    assert "/tool/conf/a, which is missing;" in world.remand(*start, "true").stderr


def test_git_finds_a_repository_that_has_a_hidden_file_at_its_top(world):
    world.write(FILES, world.home)
    world.git("init", "-q", world.home / "tool")
    world.jail("git -C ~/tool/lib status", "--read", "~/tool", "--hide", "~/tool/.env")


def test_a_path_that_one_jail_hides_leaves_no_trace_in_the_template(world):
    world.write({"a": ""}, world.outside)
    flags = ("--read", world.outside)
    world.jail("true", *flags)
    with world.running_jail(*flags, "--hide", world.outside / "key") as hiding:
        with world.running_jail(*flags) as other:
            world.write({"key": "secret"}, world.outside)
            assert leaks(hiding, world.outside) == "" and leaks(other, world.outside) != ""
