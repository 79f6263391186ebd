"""A real root is jailed like anyone else, although it owns the system's files."""

import pytest

from guest_cgroups import EXEC, Caller

WITHOUT_SYS_ADMIN = ["setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin"]


@pytest.fixture(params=[[], WITHOUT_SYS_ADMIN], ids=["whole", "without-sys-admin"])
def root(guest, request):
    return Caller(guest, root=True, via=request.param)


def test_root_has_no_capabilities(root):
    def capability_sets(prefix):
        lines = root.check(f"{prefix} grep ^Cap /proc/self/status").splitlines()
        return {name: int(bits, 16) for name, bits in map(str.split, lines)}

    outside = capability_sets("")
    assert outside["CapEff:"] != 0
    assert capability_sets(EXEC) == dict.fromkeys(outside, 0)


@pytest.mark.parametrize("mode, readable", [("644", True), ("600", False)])
def test_root_reads_only_what_anyone_may_read_in_etc(root, mode, readable):
    path = root.check("mktemp -p /etc").strip()
    assert root.check(f"echo content >{path}; chmod {mode} {path}; cat {path}") == "content\n"
    output = root.check(f"{EXEC} sh -c 'echo ran; cat {path} || true'")
    assert output == ("ran\ncontent\n" if readable else "ran\n")


def test_root_cannot_change_the_kernels_settings(root):
    setting = "/proc/sys/vm/swappiness"
    root.check(f"setpriv --bounding-set=-all --inh-caps=-all sh -c 'echo 61 >{setting}'")
    result = root.run(f"{EXEC} sh -c 'cat {setting}; echo 62 >{setting}'")
    assert result.stdout == "61\n"
    assert "Read-only file system" in result.stderr or "Permission denied" in result.stderr
    assert root.check(f"cat {setting}") == "61\n"
