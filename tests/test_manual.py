"""The installed manual has every verb, option and profile key that the program has."""

import re
from pathlib import Path

import pytest

from world import REMAND


def page(name):
    """The page's source, less its font changes and escapes."""
    found = list(Path(REMAND).parent.parent.glob(f"**/man?/{name}"))
    if not found:
        pytest.skip("this build has no manual, for want of scdoc")
    return re.sub(r"\\f[BIR]|\\&|\\(?=-)", "", found[0].read_text())


def has_entry(text, word):
    """Whether a line starts with `word`, or has it in a list of options."""
    start = r"^(-[\w-]+( [A-Z]+)?, )*"
    return re.search(rf"{start}{re.escape(word)}(?![\w-])", text, re.MULTILINE)


def verbs(world):
    found = re.findall(r"^  ([a-z]+)  ", world.remand("--help").stdout, re.MULTILINE)
    assert "exec" in found
    return found


def options(world):
    """Each as --help spells it, with its letter if it has one."""
    helps = "".join(world.remand(verb, "--help").stdout for verb in verbs(world))
    found = set(re.findall(r"^ +((?:-\w, )?--[\w-]+)", helps, re.MULTILINE))
    assert {"-p, --profile", "--dry-run"} <= found
    return found


def keys(world, section=()):
    """The schema's keys. Given text in the place of a section, remand lists that section's keys."""
    profile = world.outside / "probe.yaml"
    profile.write_text("".join(f"{{{name}: " for name in section) + "text" + "}" * len(section))
    complaint = world.remand("explain", "--profile", profile, status=None).stderr
    listed = re.search(r"the keys are (.*)", complaint)
    if not listed or section == ("commands",):
        return [".".join(section)]
    return [key for name in listed[1].split(", ") for key in keys(world, (*section, name))]


def test_every_verb_has_an_entry(world):
    manual = page("remand.1")

    assert [verb for verb in verbs(world) if not has_entry(manual, verb)] == []


def test_every_option_has_an_entry(world):
    manual = page("remand.1")

    assert [option for option in options(world) if not has_entry(manual, option)] == []


def test_the_manual_has_no_entry_for_an_option_that_does_not_exist(world):
    existing = {option.split()[-1] for option in options(world)} | {"--version"}
    entries = re.findall(r"^(?:-\w, )?(--[\w-]+).*\n\.RS", page("remand.1"), re.MULTILINE)

    assert "--profile" in entries
    assert set(entries) - existing == set()


def test_every_profile_key_has_an_entry(world):
    manual = page("remand-profile.5")
    found = keys(world)

    assert {"extends", "files.read", "limits.required"} <= set(found)
    assert [key for key in found if not has_entry(manual, f"{key}:")] == []


def test_the_example_profile_loads(world):
    example = re.search(r"^\.nf\n\.RS 4\n(.*?)^\.fi", page("remand-profile.5"), re.M | re.S)[1]
    world.write({"example.yaml": example}, world.outside)

    explained = world.remand("explain", "--profile", world.outside / "example.yaml", "go", "test")

    assert re.search(r"time +5m", explained.stdout)


def test_the_section_that_an_error_points_to_exists():
    assert ".SH APPARMOR" in page("remand.1")
