"""An export is input like any other: a bad one is refused with its cause, and leaves nothing."""

import gzip
import hashlib
import os
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.exports import (HEADER, MANIFEST, bundle, change, edits, file, forged, manifest,
                             pack_object, packed, seven_bits, stored_drafts, with_bundle)
from support.history import LINES, wait_for
from support.world import REMAND, TIMEOUT, snapshot

GOOD = edits(("a", None, "1\n"), ("b", None, "2\n"))
LINK = {"type": "symlink", "size": 2}
BLOB = pack_object(3, b"x")
BLOB_ID = hashlib.sha1(b"blob 1\0x").digest()
REPOSITORY = {"record": "repository", "path": "", "branch": None}


def header(name, kind):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, "/etc/passwd"
    return info


def delta(size):
    return pack_object(7, b"\1" + seven_bits(size) + b"\x90\1", BLOB_ID)


def ref(name, new):
    return {"record": "ref", "name": name, "old": None, "new": new}


REFUSED = {
    "empty": (b"", "is empty"),
    "text": (b"words\n" * 999, "is not an export"),
    "another tar": (gzip.compress(packed([("a", b"1")])), "is not an export"),
    "half": (GOOD[:len(GOOD) // 2], "cut short"),
    "no trailer": (GOOD[:-1], "cut short"),
    "checksum": (GOOD[:-8] + bytes(4) + GOOD[-4:], "damaged"),
    "late checksum": (GOOD + gzip.compress(bytes(1 << 20))[:-8] + bytes(8), "damaged"),
    "half a tar": (gzip.decompress(GOOD)[:1700], "cut short"),
    "member missing": (forged([change("a", new=file(1))]), "lacks new/a"),
    "later format": (forged([{"record": "other"}], header={**HEADER, "version": 2}),
                     "format 2, and remand"),
    "unknown record": (forged([{"record": "other"}]), "no kind of record"),
    "parent": (edits(("d/../../escaped", None, "1")), "leaves the project"),
    "absolute": (edits(("/escaped", None, "1")), "leaves the project"),
    "encoded parent": (forged([{**change("a", file(0)), "path_base64": "Li4vYQ=="}]),
                       "leaves the project"),
    "member outside": (forged([], [("../escaped", b"1")]), "leaves the project"),
    "dot": (edits(("./.envrc", None, "1")), "shortest form"),
    "git's own": (edits((".git/objects/pack/a.pack", None, "1")), "git directory"),
    "too deep": (edits(("d/" * 300 + "a", None, "1")), "too deep"),
    "through a link": (forged([change("l", new=LINK), change("l/a", new=file(0))],
                              [("new/l", b".."), ("new/l/a", b"")]), "not a directory"),
    "link with a NUL": (forged([change("l", new=LINK)], [("new/l", b"a\0")]), "link"),
    "listed twice": (edits(("a", None, "1"), ("a", None, "2")), "lists a twice"),
    "packed twice": (forged([change("a", new=file(1))], [("new/a", b"1")] * 2), "new/a twice"),
    "not listed": (forged([], [("new/a", b"1")]), "does not list"),
    "another size": (forged([change("a", new=file(1))], [("new/a", b"12")]), "not the file"),
    "hard link": (forged([change("a", new=file(0))], [(header("new/a", tarfile.LNKTYPE), b"")]),
                  "not the file"),
    "negative size": (forged([change("a", new=file(-1))]), '"new" is missing or malformed'),
    "too large": (forged([change(name, new=file(3 << 30)) for name in "ab"]), "limit of 4 GiB"),
    "sizes that wrap": (forged([change(name, *[file(1 << 62)] * 2) for name in "ab"]),
                        "limit of 4 GiB"),
    "endless padding": (GOOD + gzip.compress(bytes(5 << 20), 1), "more than its manifest"),
    "long line": (forged([change("a" * 70000)]), "longer than"),
    "large object": (with_bundle(bundle(pack_object(3, b"x", size=5 << 30))), "limit of 4 GiB"),
    "large delta": (with_bundle(bundle(BLOB, delta(600 << 20))), "limit of 512 MiB"),
    "many deltas": (with_bundle(bundle(BLOB, *[delta(500 << 20)] * 9)), "limit of 4 GiB"),
    "object of another size": (with_bundle(bundle(pack_object(3, bytes(999), size=1))),
                               "pack in its git bundle is damaged"),
    "malformed commit": (with_bundle(bundle(pack_object(1, b"no commit"))),
                         "git rejects its commits"),
    "missing commit": (forged([REPOSITORY, ref("refs/heads/a", "1" * 40)]), "do not fit"),
    "option as a ref": (forged([REPOSITORY, ref("--stdin", None)]), '"name" is missing'),
    "ref outside": (forged([REPOSITORY, ref("refs/../config", None)]), '"name" is missing'),
    "missing staged file": (forged([REPOSITORY, {"record": "index", "path": "a", "old": "",
                                                 "new": f"100644 {'1' * 40} 0"}]),
                            "cannot be used"),
}


def test_a_bad_export_is_refused_with_its_cause_and_leaves_nothing(world):
    world.commit({"text": LINES})
    before = snapshot(world.project.parent, ())
    wrong = {}
    for name, (content, cause) in REFUSED.items():
        done = world.remand("import", "-", input=content, text=False, status=None)
        if done.returncode != 2 or cause not in done.stderr.decode() or stored_drafts(world):
            wrong[name] = done.stderr
    assert not wrong
    assert snapshot(world.project.parent, ()) == before
    world.remand("import", "-", input=GOOD, text=False)
    assert world.changes("-d", "import") == {"a": "added", "b": "added"}


@pytest.mark.thorough
def test_trees_that_stand_for_billions_of_paths_are_refused(world):
    if b"libasan" in Path(REMAND).read_bytes():
        pytest.skip("the sanitizers cannot run under a limit on memory")
    world.commit({})
    objects, mode, last = [BLOB], b"100644", BLOB_ID
    for _ in range(10):
        tree = b"".join(b"%s %d\0%s" % (mode, name, last) for name in range(10))
        objects.append(pack_object(2, tree))
        mode, last = b"40000", hashlib.sha1(b"tree %d\0%s" % (len(tree), tree)).digest()
    person = "A <a@example.com> 1 +0000"
    commit = f"tree {last.hex()}\nauthor {person}\ncommitter {person}\n\nmany\n".encode()
    tip = hashlib.sha1(b"commit %d\0%s" % (len(commit), commit)).hexdigest()
    export = with_bundle(bundle(*objects, pack_object(1, commit)), ref("refs/heads/many", tip))
    assert b"memory" in world.remand("import", "-", input=export, text=False, status=2).stderr
    assert not stored_drafts(world)


def test_an_export_may_be_unzipped_or_packed_again(world):
    (world.outside / "job.tar").write_bytes(gzip.decompress(GOOD))
    world.host("sh", "-ec", f"tar xf job.tar; tar czf again.tgz --format=pax {MANIFEST} new",
               cwd=world.outside)
    world.remand("import", world.outside / "job.tar")
    world.host("bash", "-ec", f"remand import <(cat {world.outside}/again.tgz)")
    assert world.changes("-d", "job") == world.changes("-d", "import") == {
        "a": "added", "b": "added"}


def test_a_forged_base_hides_nothing_from_the_diff(world):
    world.commit({"text": LINES, "other": "planted\nold\n", "mine": LINES})
    export = edits(("text", "planted\nold\n", "planted\nnew\n"), ("mine", "trifle\n", None),
                   ("absent", "planted\nold\n", "planted\nnew\n"))
    assert b"no commit here" in world.remand("import", "-", input=export, text=False).stderr
    assert all(each["conflict"] for each in world.status("-d", "import")["changes"])
    patch = world.remand("diff", "-d", "import").stdout
    assert patch.count("+planted\n") == patch.count("-nine\n") == 2


def test_what_an_export_does_not_list_is_not_deleted(world):
    world.write({"tree/mine": "1\n", "other/mine": "2\n"})
    (world.project / "link").symlink_to(world.outside)
    directory = {"type": "dir", "mode": "755"}
    export = forged([change("tree", directory), change("other", directory, file(0)),
                     change("link/a", new=file(0))], [("new/other", b""), ("new/link/a", b"")])
    before = snapshot(world.project)
    world.remand("import", "-", input=export, text=False)
    assert {each["path"] for each in world.status("-d", "import")["changes"]
            if each["conflict"]} == {"link", "other"}
    world.remand("apply", "-d", "import", "--overwrite", "tree", "other", status=None)
    assert snapshot(world.project) == before and not os.listdir(world.outside)


def test_setuid_does_not_arrive(world):
    export = forged([change("a", new={**file(0), "mode": "6755"})], [("new/a", b"")])
    world.remand("import", "-", input=export, text=False)
    assert world.jail("stat -c %a a", "-d", "import").stdout == "755\n"


@pytest.fixture
def waiting_import(world):
    """An import that has read a part of its input, and its reader's status in /proc."""
    process = subprocess.Popen([REMAND, "import", "-"], cwd=world.project,
                               env={**world.env, "TOKEN": "secret"}, stdin=subprocess.PIPE)
    start = [(MANIFEST, manifest(change("a", new=file(1 << 20)))), ("new/a", bytes(1 << 20))]
    process.stdin.write(packed(start)[:900000])
    process.stdin.flush()
    reader, = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    yield process, Path(f"/proc/{reader}")
    process.kill()
    process.stdin.close()
    process.wait(TIMEOUT)


def test_the_reader_is_confined_before_it_reads(waiting_import):
    def filters(directory):
        return int((directory / "status").read_text().partition("Seccomp_filters:")[2].split()[0])

    assert filters(waiting_import[1]) == filters(Path("/proc/self")) + 1


def test_the_reader_takes_both_steps_of_landlock_before_it_reads(world):
    log, export = world.outside / "log", world.outside / "good"
    export.write_bytes(GOOD)
    world.host("strace", "-yfo", log, "-e", "trace=landlock_restrict_self,read", REMAND, "import",
               export, env=world.traceable_env())
    calls = [line.split(None, 1) for line in log.read_text().splitlines()]
    first = next(place for place, (_, call) in enumerate(calls) if f"<{export}>" in call)

    assert sum(pid == calls[first][0] and call.startswith("landlock_restrict_self(")
               for pid, call in calls[:first]) == 2


def test_an_interrupted_import_leaves_nothing(world, waiting_import):
    process, reader = waiting_import
    assert stored_drafts(world)
    process.terminate()
    assert process.wait(TIMEOUT) == -signal.SIGTERM
    assert not stored_drafts(world) and not reader.exists()


def test_what_a_killed_import_left_is_no_draft_and_goes_with_the_next(world, waiting_import):
    process, reader = waiting_import
    world.remand("import", "-d", "first", "-", input=GOOD, text=False)
    assert len(stored_drafts(world)) == 2
    process.kill()
    process.wait(TIMEOUT)
    wait_for(lambda: subprocess.run(["grep", "-qs", "^State:.[^Z]", reader / "status"]).returncode)
    assert world.status()["other_drafts"] == ["first"]
    world.remand("import", "-d", "second", "-", input=GOOD, text=False)
    assert stored_drafts(world) == ["first", "second"]
