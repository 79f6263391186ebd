"""Workspace auto holds what well-known tools obey unasked, and the files that those pull in."""

import json
import shutil
from pathlib import Path

import pytest

from support.history import wait_for
from support.sensitive import flagged, write
from support.world import REMAND

OBEYED = """
    .mise/config.toml .mise/conf.d/a.toml mise/config.local.toml .config/mise.toml mise.dev.toml
    .config/mise/config.toml .miserc.toml .tool-versions .python-version rust-toolchain.toml
    .direnv/flake-profile.rc lefthook-local.yml .config/lefthook.toml lefthook.jsonc prek.toml
    hk.pkl .lintstagedrc.json .hg/hgrc .hg/hgrc-not-shared .sl/config .jj/repo/config.toml
    a.code-workspace b/A.sublime-project eslint.config.mjs .devcontainer.json CLAUDE.md
    sub/CLAUDE.local.md AGENTS.md AGENTS.override.md GEMINI.md .agents/skills/s .cursorrules
    .github/hooks/a.json .github/copilot-instructions.md .windsurf/hooks.json pnpm-workspace.yaml
    poetry.toml NuGet.Config gradle/wrapper/gradle-wrapper.properties .gitlab-ci.yml
    ci/a.gitlab-ci.yml .cirrus.yml rust-analyzer.toml .python-versions
""".split()
ORDINARY = ["src/mise/main.rs", "promise.toml", "agents/main.c", ".hg/store/00changelog.i",
            ".github/CODEOWNERS", "package.json", "README.md", "lefthook.go"]


@pytest.fixture(autouse=True)
def start(world):
    world.commit({".gitignore": "node_modules/\nbuild/\n"})


def landed(world, paths):
    world.jail(write(*paths), "--workspace", "auto")
    return {path for path in paths if (world.project / path).exists()}


def command_hook(command):
    return json.dumps({"permissions": {"allow": ["Bash(python other)"]}, "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": command}]}]}})


def test_auto_holds_what_tools_obey(world):
    assert landed(world, OBEYED + ORDINARY) == set(ORDINARY)


def test_installed_packages_arrive_whole(world):
    world.write({".husky/pre-commit": 'export PATH="node_modules/.bin:$PATH"\n'
                                      "./node_modules/.bin/lint\n"})
    files = ["node_modules/.bin/lint", *(f"node_modules/p/{name}" for name in [
        "CLAUDE.md", "AGENTS.md", ".claude/settings.local.json", ".cursor/rules/a.mdc", ".nvmrc",
        "pnpm-workspace.yaml", "lefthook.yml", "a.code-workspace"])]

    assert landed(world, files) == set(files)


@pytest.mark.parametrize("path", ["node_modules/CLAUDE.md", "build/a/.claude/settings.json"])
def test_other_ignored_directories_cannot_bring_an_agent_orders(world, path):
    assert not landed(world, [path])


PULLED_IN = {
    "import": ({"CLAUDE.md": "See @docs/a.md, and @my\\ notes\nNot other, or me@other."},
               ["docs/a.md", "my notes"]),
    "import of an import": ({"sub/AGENTS.md": "@../a.txt", "a.txt": "@b.md @a.txt"}, ["b.md"]),
    "agent's hook": ({".claude/settings.json": command_hook('"$CLAUDE_PROJECT_DIR"/bin/check')},
                     ["bin/check"]),
    "with a space": ({".claude/settings.json": command_hook('sh "${DIR}/my check"')}, ["my check"]),
    "MCP server": ({".mcp.json": '{"s": {"command": "node", "args": ["build/s.js"]}}'},
                   ["build/s.js"]),
    "direnv": ({".envrc": "# source other\nwatch_file ./other\nsource_env env.sh\nPATH_add bin\n"
                          "use flake\ndotenv\n"}, ["env.sh", "bin/ls", "flake.nix", ".env"]),
    "script of a script": ({".husky/pre-push": "ci/a.sh other",
                            "ci/a.sh": '. "$(dirname "$0")/b.sh"\nwc other'}, ["ci/b.sh"]),
    "mise": ({"mise.toml": '[env]\n_.source = "{{config_root}}/e.sh"\n[tasks.a]\nrun = "sh other"'},
             ["e.sh"]),
    "editor's tasks": ({".vscode/tasks.json": '{"command": "sh a", "runOn": "folderOpen"}',
                        "sub/.vscode/tasks.json": '{"command": "sh other"}'}, ["a"]),
    "pre-commit": ({".pre-commit-config.yaml": "entry: tools/lint\nexclude: other"},
                   ["tools/lint"]),
}


@pytest.mark.parametrize("on_host, pulled", PULLED_IN.values(), ids=PULLED_IN)
def test_what_a_sensitive_file_pulls_in_is_sensitive(world, on_host, pulled):
    world.remand("exec", "sh", "-c", 'for f; do mkdir -p "$(dirname "$f")"; echo >"$f"; done', "sh",
                 "other", *pulled)
    assert flagged(world, "sensitive") == set()

    world.commit(on_host)

    assert flagged(world, "sensitive") == set(pulled)


def test_a_file_that_git_does_not_track_pulls_in_too(world):
    world.write({"sub/.envrc": "source a", ".git/hooks/pre-commit": "./b",
                 ".claude/settings.local.json": command_hook("python c")})

    assert landed(world, ["sub/a", "b", "c", "other"]) == {"other"}


def asks_what_is_tracked(world):
    calls = world.host("strace", "-f", "-e", "trace=execve", REMAND, "status",
                       env=world.traceable_env()).stderr
    return '"ls-files"' in calls


def test_git_is_asked_what_it_tracks_only_once_that_may_have_changed(world):
    world.jail(write("a"))
    wait_for(lambda: not asks_what_is_tracked(world))
    assert flagged(world, "sensitive") == set()

    world.commit({"far/away/.envrc": "source ../../a"})

    assert flagged(world, "sensitive") == {"a"}
    wait_for(lambda: not asks_what_is_tracked(world))
    assert flagged(world, "sensitive") == {"a"}


def test_a_part_of_what_git_tracked_is_not_taken_for_all(world):
    world.commit({"far/away/.envrc": "source ../../a"})
    world.jail(write("a"))
    wait_for(lambda: not asks_what_is_tracked(world))
    record, = world.state.glob("projects/*/answers/sensitive")

    record.write_bytes(record.read_bytes().partition(b"*\x0ffar/away/.envrc")[0])

    assert asks_what_is_tracked(world) and flagged(world, "sensitive") == {"a"}


def test_a_build_with_other_rules_asks_git_again(world):
    earlier = shutil.copytree(Path(REMAND).parent.parent, world.outside / "earlier")
    review, = earlier.glob("**/remand-review")
    review.write_bytes(review.read_bytes().replace(b".envrc .envrc.*", b".other .envrc.*"))
    world.commit({"far/away/.envrc": "source ../../a"})
    world.jail(write("a"))

    def has_stored_its_answer():
        for record in world.state.glob("projects/*/answers/sensitive"):
            record.unlink()
        assert "sensitive" not in world.host(earlier / "bin/remand", "status").stdout
        return any(world.state.glob("projects/*/answers/sensitive"))

    wait_for(has_stored_its_answer)

    assert flagged(world, "sensitive") == {"a"}


def test_what_git_tracks_follows_a_link_to_its_directory(world):
    world.commit({"b": ""})
    world.host("sh", "-ec", "mv .git one; cp -a one two; ln -s one now; echo gitdir: now >.git")
    world.jail(write("a"))
    wait_for(lambda: not asks_what_is_tracked(world))

    world.host("ln", "-sfn", "two", "now")
    world.write({"far/away/.envrc": "source ../../a"})
    world.git("add", "far")

    assert flagged(world, "sensitive") == {"a"}


@pytest.mark.parametrize("named_in", ["the project", "HEAD"])
def test_what_a_submodule_comes_to_track_pulls_in_too(world, named_in):
    world.git("init", "-q", "inner")
    world.git("-C", "inner", "commit", "-qm", "first", "--allow-empty")
    world.git("submodule", "add", "./inner")
    if named_in == "HEAD":
        world.git("commit", "-qm", "submodule")
        world.git("rm", "-q", ".gitmodules")
    world.jail(write("a"))
    assert flagged(world, "sensitive") == set()

    world.write({"inner/far/.envrc": "source ../../a"})
    world.git("-C", "inner", "add", ".")

    assert flagged(world, "sensitive") == {"a"}


def test_so_do_a_link_and_a_file_in_the_draft(world):
    (world.project / ".claude/skills").mkdir(parents=True)
    (world.project / ".claude/skills/s").symlink_to("../../shared")
    world.write({"shared/SKILL.md": "", ".envrc": "source lib/a"})

    world.jail(write("shared/run", "notes", "other") + "echo @notes >CLAUDE.md; ln -s . lib")

    assert flagged(world, "sensitive") == {"shared/run", "notes", "CLAUDE.md", "lib"}
    assert "notes  [sensitive: CLAUDE.md runs or includes it]" in world.remand("status").stdout


def test_a_commit_cannot_bring_what_is_pulled_in(world):
    world.commit({".envrc": "source a"})
    world.jail("echo >a; git add a; git commit -qm a; git rm -q a; git commit -qm gone")

    assert ".envrc runs or includes it" in world.remand("status").stdout
