"""Reading one profile: as people write it, and when it is faulty."""

import json
import re

import pytest

from support.probes import profile, refusal, variable


@pytest.mark.parametrize(
    "text, place, cure",
    [
        ("home: fresh\nflies: {}", "2:1", 'did you mean "files"'),
        ("netwrok: {}", "1:1", 'did you mean "network"'),
        ("files:\n  raed: a", "2:3", 'did you mean "read"'),
        ("files:\nread: [a]", "2:1", 'indent it under "files:"'),
        ("files:\n  home: fresh", "2:3", "indent it less"),
        ("files:\n\tread: a", "2:1", "spaces, not tabs"),
        ("files:\n  hide: [*.pem]", "2:11", "in quotes"),
        ("files:\n  hide: [a, b\n", "2:9", "close the ["),
        ("files:\n  hide: [“.env”]", "2:10", "plain quotes"),
        ("files:\n  hide:\n    -.env", "3:5", "space after the dash"),
        ("files:\n  hide: .env, keys", "2:9", "[a, b]"),
        ("files:\n  sensitive: deploy,run", "2:14", "[a, b]"),
        ("files:\n  hide:\n    .env\n    keys", "3:5", "one name"),
        ("files:\n  hide: [.env\n    keys]", "2:10", "one name"),
        ("files:\n  sensitive: |\n    deploy\n", "2:14", "one name"),
        ("files.read: [a]", "1:1", "write a colon"),
        ("<<: {home: fresh}", "1:1", "merge keys"),
        ("files: [\n", "2:1", "close the ["),
        ("home:\u00a0fresh\nnesting: true", "2:8", "plain space"),
        pytest.param("env: {set: {A: " + "a" * 2 ** 17 + "}}", "1:13", "128 KiB", id="long"),
        ("files:\n  hide: [.env\u00a0]", "2:10", "invisible"),
        ("files:\n  read: [~]", "2:10", 'write "~"'),
        ("files:\n  read: ~bob/x", "2:9", "your own home"),
        ("files:\n  read: ${A:-b}", "2:9", "only $NAME"),
        ("files:\n  read: [[a]]", "2:10", "plain value"),
        ("files:\n  read: !rest []", "2:9", "the only one is !reset"),
        ("files:\n  hide:\n  - !.env.example", "3:5", "quote a value that starts with !"),
        ('files:\n  read: "a\\0b"', "2:9", "NUL"),
        ("files: [a]", "1:8", "read, write, hide"),
        ("home:fresh", "1:1", "space after the colon"),
        ("home: fresh\nhome: shared", "2:1", "already given on line 1"),
        ("home: private", "1:7", "project, shared, fresh"),
        ("home: !reset fresh", "1:7", "whole list"),
        ("home: fresh\n---\nhome: shared", "3:1", "second document"),
        ("home: fresh\n---\nshared", "3:1", "second document"),
        ("home: fresh\n---\n---\n@", "4:1", "in quotes"),
        ("---\n---\nhome: fresh", "3:1", "second document"),
        ("  home: fresh\nnesting: true", "2:1", "indentation"),
        ('{"description": "\\ud83d\\ude00"}', "1:17", "the character itself"),
        ("limits: {time: soon}", "1:16", "90s"),
        ("limits: {time: -1}", "1:16", "above zero"),
        ("limits: {memory: 512}", "1:18", "512M"),
        ("limits: {pids: 1.5}", "1:16", "whole number"),
        ("limits: {required: maybe}", "1:20", "true or false"),
        ("env: {set: {A: [1]}}", "1:16", "in quotes"),
        ("env: {pass: [A=1]}", "1:14", "under set"),
        ("env: {pass: [$A]}", "1:14", "name alone"),
        ("commands: [{home: fresh}]", "1:12", "match"),
        ("extends: defualt", "1:10", "default"),
        (b"description: caf\xe9 x", "1:18", "UTF-8"),
        pytest.param("files: " + "[" * 9999, "1:39", "nested", id="deep"),
    ],
)
def test_a_fault_gives_its_place_and_cure(world, text, place, cure):
    message = refusal(world, *profile(world, text))
    assert message.startswith(f"remand: {world.config}/profiles/test.yaml:{place}: ")
    assert cure in message and message.count("\n") == 1


PLAIN = "# Café\nenv:\n  set:\n    A: é\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        f"%YAML 1.1\n---\n{PLAIN}...\n",
        f"{PLAIN}---\n",
        f"{PLAIN}files:\n  read:\nhome:\nlimits: ~\n",
        json.dumps({"env": {"set": {"A": "é"}}}, indent="\t"),
        "env: {set: [A=é]}",
        "description: &value é\nenv: {set: {A: *value}}",
    ],
    ids="crlf bom utf-16 markers last-marker empty-keys json list alias".split(),
)
def test_a_profile_reads_the_same_however_it_is_saved(world, text):
    assert variable(world, "A", *profile(world, text)) == "é"


CLEAN = """description: café
files:
  hide: [.env]
network:
  allow: [api.example.com, "*.example.org:8443"]
  deny: [up.example.org]
env:
  set: {A: é}
"""
SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-16-le": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "comments": "# mine\n" + CLEAN.replace("\n", "  # why: [not]\n\n"),
    "empty-keys": CLEAN.replace("files:", "limits:\nsecrets:\nfiles:\n  read:"),
    "one-for-a-list": CLEAN.replace("[.env]", ".env").replace("[up.example.org]", "up.example.org"),
    "capitals": CLEAN.replace("api.example", "API.Example").replace(".org", ".ORG"),
    "final-dot": CLEAN.replace(".com", ".com.").replace(".org", ".org."),
}


def save_in_catalog(world, text):
    return profile(world, text)


def save_as_file(world, text):
    world.write({"mine.yaml": text}, world.outside)
    return "-p", world.outside / "mine.yaml"


def save_in_project(world, text):
    world.write({".remand.yaml": text})
    world.remand("trust", status=None)
    return ()


def save_as_settings(world, text):
    world.write({f"projects{world.project}.yaml": text}, world.config)
    return ()


everywhere = pytest.mark.parametrize(
    "save", [save_in_catalog, save_as_file, save_in_project, save_as_settings])


def explained(world, flags):
    return re.sub(r'"(line|column)": \d+', "", world.remand("explain", "--json", *flags).stdout)


@everywhere
def test_a_profile_as_people_save_it_gives_the_clean_ones_jail(world, save):
    clean = explained(world, save(world, CLEAN))
    assert "api.example.com" in clean
    for name, text in SAVED_AS.items():
        assert explained(world, save(world, text)) == clean, name


@everywhere
def test_what_is_ambiguous_names_the_file_the_line_and_the_cause(world, save):
    for text, cause in [
        ("home: fresh\nhome: fresh", "already given on line 1"),
        ("env: {set: {A: b,\n  A: c}}", "already given on line 1"),
        ("files:\n\thide: a", "not tabs"),
        ("network:\n  allow: https://example.com/api", "no scheme or path"),
        ("network:\n  deny: example.com/api", "no scheme or path"),
        ("secrets:\n- {env: A, hosts: 'https://example.com/v1'}", "no scheme or path"),
    ]:
        for saved in text, text.replace("\n", "\r\n").encode("utf-16"):
            assert re.match(rf"remand: \S*\.yaml:2:\d+: .*{cause}",
                            refusal(world, *save(world, saved)))


@pytest.mark.parametrize("ending", ["yml", "json"])
def test_a_file_with_another_ending_is_not_passed_over(world, ending):
    for path in (world.project / f".remand.{ending}", world.config / f"profiles/default.{ending}",
                 world.config / f"projects{world.project}.{ending}"):
        world.write({path.name: "files: {hide: .env}"}, path.parent)
        assert f"{path} is not read; rename it to {path.stem}.yaml" in refusal(world)
        path.rename(path.with_suffix(".yaml"))
        world.jail("true")


@pytest.mark.parametrize("hidden, warning", [
    (".env,keys", "as one name"), ("*.pem,*.key", "as one name"), ("/.env", "without the first /"),
    (".env keys", "as one name"), (".env ", "as one name"), ("$UNSET/key", "UNSET is not set"),
    (".env", ""), ("a,b", ""), ("a b", ""), ("/missing", "there is no /missing"),
])
def test_hiding_what_was_hardly_meant_gets_a_warning(world, hidden, warning):
    world.write({".env": "", "a,b": "", "a b": ""})
    said = world.remand("exec", "--hide", hidden, "true").stderr
    assert warning in said and said.count("\n") == bool(warning)


def test_a_cycle_names_the_line_that_closes_it(world):
    profile(world, "\nextends: [test]", "other")
    message = refusal(world, *profile(world, "extends: other"))
    assert "other.yaml:2:11: extends makes a cycle, back to" in message


@pytest.mark.parametrize("name", SAVED_AS)
def test_init_and_save_keep_a_file_as_it_was_saved(world, name):
    save_in_project(world, SAVED_AS[name])
    saved = (world.project / ".remand.yaml").read_bytes()
    world.remand("init", status=1)
    world.git("init", "-q")
    world.remand("init", "--hook")
    assert (world.project / ".remand.yaml").read_bytes() == saved

    save_as_settings(world, saved)
    done = world.remand("allow", "--save", "new.test", status=2 if "utf-16" in name else 0)
    now = (world.config / f"projects{world.project}.yaml").read_bytes()
    assert now.replace(b', "new.test"', b"") == saved
    assert "not UTF-8" in done.stderr if done.returncode else "new.test" in explained(world, ())


def test_save_ends_its_lines_as_the_file_does(world):
    save_as_settings(world, "home: fresh\r\n")
    for host in "a.test", "b.test":
        world.remand("allow", "--save", host)
    assert (world.config / f"projects{world.project}.yaml").read_bytes() == (
        b'home: fresh\r\nnetwork:\r\n  allow:\r\n    - "a.test"\r\n    - "b.test"\r\n')


@pytest.mark.parametrize("key, plain, spellings", [
    ("time", "90s", ["1.5m", "1m30s", "90", "1.5 MIN"]),
    ("memory", "536870912b", ["512MiB", "512M", "512 mb", "0.5G"]),
])
def test_a_limit_is_the_same_however_it_is_spelt(world, key, plain, spellings):
    """An untrusted file may lower a limit or repeat it, so neither of two is the higher."""
    def is_higher(one, other):
        world.write({".remand.yaml": f"limits: {{{key}: {one}}}"})
        flags = profile(world, f"limits: {{{key}: {other}}}")
        return "left out" in world.remand("explain", *flags).stdout

    assert is_higher("1.01" + ("h" if key == "time" else "G"), plain)
    for spelling in spellings:
        assert not is_higher(spelling, plain) and not is_higher(plain, spelling)


def test_quotes_keep_an_odd_name_as_it_is(world):
    world.write({"-a, b": "", "“c”": "", "d": ""})
    assert world.jail("ls", *profile(world, "files: {hide: ['-a, b', '“c”']}")).stdout == "d\n"


@pytest.mark.parametrize("limit", ["time: 1.5h", "time: 1h 30m", "memory: 1.5 GiB", "cpus: .5"])
def test_numbers_take_fractions_and_units(world, limit):
    world.remand("explain", *profile(world, f"limits: {{{limit}}}"))


def test_a_message_sends_no_escape_to_the_terminal(world):
    assert "\\x1b[2J" in refusal(world, *profile(world, '"\\e[2J": 1'))


def test_profiles_lists_each_with_its_source_or_fault(world):
    profile(world, "description: mine", "good")
    profile(world, "flies:", "bad")
    listed = {row["name"]: row for row in json.loads(world.remand("profiles", "--json").stdout)}
    assert (listed["good"]["source"], listed["good"]["description"]) == ("user", "mine")
    assert listed["default"]["source"] == "stock" and "bad.yaml:1:1" in listed["bad"]["error"]
    assert ["good", "user", "mine"] in map(str.split, world.remand("profiles").stdout.split("\n"))


def test_a_printed_profile_can_be_used_as_it_is(world):
    flags = profile(world, world.remand("profiles", "default").stdout)
    assert variable(world, "TERM", *flags, env={"TERM": "vt52"}) == "vt52"
    assert '"default"' in world.remand("profiles", "defualt", status=2).stderr
