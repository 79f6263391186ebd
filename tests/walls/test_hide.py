"""files.hide, in the draft and outside it."""

import pytest

from support.probes import inside, profile, refusal


@pytest.mark.parametrize("workspace", ["review", "direct"])
def test_hiding_a_missing_path_changes_no_listing(world, workspace):
    world.commit({"a": ""})
    before = world.host("ls", "-AR").stdout
    with world.running_jail("--workspace", workspace, "--hide", ".env", "--hide", "x/y") as jail:
        assert jail.run("ls -A") == world.host("ls", "-A").stdout
        assert world.host("ls", "-AR").stdout == before
    assert world.host("ls", "-AR").stdout == before
    assert world.changes() == {}


@pytest.mark.parametrize("spelling", ["tmp", "./tmp", "tmp/", "tmp/**", "**/tmp", "t?p", "tmp/*"])
@pytest.mark.parametrize("by_flag", [True, False])
def test_each_spelling_hides_from_the_projects_root(world, spelling, by_flag):
    world.commit({"sub/a": ""})
    world.write({"tmp/secret": ""})
    flags = ["--hide", spelling] if by_flag else profile(world, f'files: {{hide: "{spelling}"}}')
    subdirectory = world.project / "sub"
    assert inside(world, "read", "../tmp/secret", flags=flags, cwd=subdirectory) == "ENOENT"
    assert inside(world, "read", "tmp/secret") == "OK"


def test_a_pattern_with_no_slash_matches_at_any_depth(world):
    world.write({"a.pem": "", "deep/er/b.pem": "", "deep/c.txt": ""})
    assert world.jail("find . -type f", "--hide", "*.pem").stdout == "./deep/c.txt\n"
    assert world.changes() == {}


def test_alternatives_are_refused_and_not_taken_for_a_name(world):
    assert "does not expand" in refusal(world, "--hide", "*.{pem,key}")


def test_a_tracked_file_cannot_be_hidden(world):
    world.commit({"conf/.env": ""})
    for path in "conf/.env", "conf", ".en?":
        assert "git tracks it" in refusal(world, "--hide", path)
    world.git("rm", "--cached", "conf/.env")
    world.jail("true", "--hide", ".en?")


def test_a_path_that_the_draft_holds_cannot_be_hidden(world):
    world.jail("echo a >held")
    assert "held" in refusal(world, "--hide", "held")


def test_a_path_stays_hidden_when_the_host_makes_or_saves_it(world):
    world.write({"old": "1"})
    with world.running_jail("--hide", "old", "--hide", "later") as jail:
        world.write({"later": "2", "saved": "3", "shown": "4"})
        (world.project / "saved").rename(world.project / "old")
        assert jail.run("cat old later shown 2>/dev/null", status=1) == "4"


def test_jails_on_one_draft_must_hide_the_same(world):
    world.write({".env": ""})
    with world.running_jail():
        assert "hide other paths" in refusal(world, "--hide", ".env")
    assert inside(world, "read", ".env", flags=["--hide", ".env"]) == "ENOENT"


def test_hide_beats_a_grant(world):
    world.write({"keys/key": "", "open": ""}, world.outside)
    key = world.outside / "keys/key"
    flags = ["--read", world.outside, "--write", key]
    assert inside(world, "read", key, flags=flags) == "OK"
    assert inside(world, "read", key, flags=[*flags, "--hide", key.parent]) == "ENOENT"


def test_in_direct_a_file_is_covered_with_a_warning(world):
    world.write({"conf/.env": "secret"})
    flags = ["--workspace", "direct", "--hide", "conf/.env"]
    assert inside(world, "read", "conf/.env", flags=flags) == "EACCES"
    assert inside(world, "chmod", "conf/.env", flags=flags) == "EROFS"
    assert inside(world, "rename", "conf", "moved", flags=flags) == "EBUSY"
    assert "hidden only until" in world.remand("exec", *flags, "true").stderr


@pytest.mark.parametrize("flags", [
    "--workspace direct --hide conf/.env", "--workspace direct --hide conf",
    "--workspace direct --hide missing", "--workspace direct --read conf --hide conf/.env",
    "--write conf --hide conf/.env", "--write ~/data --hide ~/data/key",
])
def test_a_start_warns_where_the_host_can_take_a_cover_away(world, flags):
    world.write({"conf/.env": "secret", "../../data/key": "secret"})
    assert "use workspace auto" in world.remand("exec", *flags.split(), "true").stderr


def test_workspace_auto_keeps_a_saved_file_hidden_and_needs_no_warning(world):
    world.write({".env": "secret"})
    flags = ("--workspace", "auto", "--hide", ".env")
    with world.running_jail(*flags) as jail:
        world.host("sed", "-i", "s/$/2/", ".env")
        assert world.remand("exec", *flags, "true").stderr == ""
        jail.run("test ! -e .env")


def test_a_jail_cannot_turn_a_link_on_the_way_to_a_hidden_path(world):
    world.write({"real/key": "secret", "real/open": ""})
    (world.project / "conf").symlink_to("real")
    flags = ["--workspace", "direct", "--hide", "conf/key"]
    assert inside(world, "read", "conf/open", flags=flags) == "OK"
    assert inside(world, "read", "real/key", flags=flags) == "EACCES"
    assert inside(world, "remove", "conf", flags=flags) == "EBUSY"


def test_a_system_path_can_be_hidden(world):
    assert inside(world, "read", "/etc/passwd") == "OK"
    assert inside(world, "read", "/etc/passwd", flags=["--hide", "/etc/passwd"]) == "EACCES"


@pytest.mark.parametrize("path, cause", [(".", "starts in"), ("/proc/self", "has its own")])
def test_what_cannot_be_hidden_is_refused(world, path, cause):
    assert cause in refusal(world, "--hide", path)


@pytest.mark.parametrize("way", ["link/missing/../inner", "real/missing/../inner"])
def test_a_link_is_followed_also_past_a_missing_directory(world, way):
    world.write({"real/file": "", "data/key": "secret"}, world.outside)
    (world.outside / "link").symlink_to("real")
    (world.outside / "real/inner").symlink_to("../data")
    read = f"cat {world.outside}/data/key", "--read", world.outside

    assert world.jail(*read).stdout == "secret"
    world.jail(*read, "--hide", f"{world.outside}/{way}", status=1)


ENV_FILES = {".env.local": "", "sub/.env.local": "", ".env.example": "", "sub/.env.example": ""}


def env_files(world, *flags):
    return sorted(world.jail("find . -name '.env*'", *flags).stdout.split())


@pytest.mark.parametrize("exception, shown", [
    (".env.example", ["./.env.example", "./sub/.env.example"]),
    ("**/*.example", ["./.env.example", "./sub/.env.example"]),
    ("./.env.example", ["./.env.example"]),
    ("*/.env.example", ["./sub/.env.example"]),
    ("~/src/app/sub/.env.e*", ["./sub/.env.example"]),
])
def test_an_exception_spares_what_a_pattern_would_hide(world, exception, shown):
    world.write(ENV_FILES)
    flags = profile(world, f'files: {{hide: [".env.*", "!{exception}"]}}')
    assert env_files(world, *flags) == shown


def test_the_exception_that_a_refusal_offers_works(world):
    world.commit({".env.example": ""})
    world.write({".env.local": ""})
    assert '"!.env.example"' in refusal(world, "--hide", ".env.*")
    assert env_files(world, "--hide", ".env.*", "--hide", "!.env.example") == ["./.env.example"]


def test_an_exception_takes_nothing_from_another_file(world):
    world.write({**ENV_FILES, ".remand.yaml": 'files: {hide: [".env.*", "!*.local"]}'})
    assert env_files(world) == ["./.env.local", "./sub/.env.local"]
    assert env_files(world, *profile(world, 'files: {hide: "*.local"}')) == []
    assert env_files(world, "--hide", ".e*") == []


def test_an_exception_with_no_pattern_is_pointed_out(world):
    world.write({"keys/README": ""})
    done = world.remand("exec", "--hide", "keys", "--hide", "!keys/README", "ls")
    assert done.stdout == "" and "has no effect" in done.stderr


def test_an_option_that_matches_nothing_says_where_it_looked(world):
    world.commit({"sub/a": ""})
    world.write({"a.pem": "", "../../data/secret.key": ""})
    top, sub = world.project, world.project / "sub"
    said = world.remand("exec", "--read", "~/data", "--hide", "*.key", "--hide", "*.pem",
                        "--hide", ".evn", "--hide", "~/data/secrets.key", "true", cwd=sub).stderr
    assert f'--hide: "*.key" matches nothing in {top} or {sub};' in said
    assert f'".evn" matches nothing: there is no {top}/.evn or {sub}/.evn\n' in said
    assert f"matches nothing: there is no {world.home}/data/secrets.key\n" in said
    assert said.count("matches nothing") == 3


def test_nothing_is_said_of_an_option_with_a_match_or_of_a_profile(world):
    world.commit({"sub/a": ""})
    world.write({"keys/a.pem": "", "b.key": "", "sub/here": ""})
    (world.project / "dangling").symlink_to("nowhere")
    hidden = "ke?s", "*.pem", "*.key", "b.*", "keys/a.pem", "here", "dangling", "!none"
    flags = [*profile(world, 'files: {hide: [none, "*.none"]}'),
             *(f"--hide={text}" for text in hidden)]
    assert world.remand("exec", *flags, "true", cwd=world.project / "sub").stderr == ""


def test_what_only_the_pin_still_has_is_a_match(world):
    world.write({"old": "", "a.pem": ""})
    world.jail("true", "--pin")
    world.host("rm", "old", "a.pem")
    assert "matches nothing" not in world.jail("true", "--hide", "old", "--hide", "*.pem").stderr
