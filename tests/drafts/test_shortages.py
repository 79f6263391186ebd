"""Too little disk, too few descriptors, too little stack: the cause and the cure, and no loss."""

import re
import shutil
from subprocess import PIPE, Popen

import pytest

from support.disks import DiskWorld, Disks
from support.probes import next_output
from support.world import REMAND, TIMEOUT, snapshot

START = {"a": "1\n", "gone": "1\n", "d/e/f": "1\n", ".gitignore": "*.o\n"}
WORK = "echo 2 >>a; rm gone; echo 2 >>d/e/f; echo new >new"
HELD = {"a": "modified", "gone": "deleted", "d/e/f": "modified", "new": "added"}
COMMIT = "; git commit -qam jail"
# Each ends in a failure. Out of blocks, and out of inodes.
FILLERS = {
    "bytes": "cat /dev/zero >{0}",
    "files": "mkdir {0}; n=0; while true >{0}/$((n += 1)); do :; done; false",
}
ROOM = "make room"


def is_done(world):
    seen = world.disks.seen(world.project)
    return (seen / "a").read_text() == "1\n2\n" and not (seen / "gone").exists() and (
        seen / "new").read_text() == "new\n"


@pytest.fixture
def small(request, tmp_path):
    """A world whose state, or whose project, is on a disk of 2 MiB and 600 files."""
    world = DiskWorld(tmp_path)
    world.disk = world.state.parent if request.param == "state" else world.project.parent
    world.disk.mkdir(parents=True, exist_ok=True)
    world.disks = Disks(world.disk, options="size=2m,nr_inodes=600")
    world.write(START)
    world.host("sh", "-ec", "git init -q --template=; git add -A; git commit -qm start")
    yield world
    world.close()


def fill(world, filler):
    """By another program. Returns what undoes it."""
    world.host("sh", "-c", FILLERS[filler].format("filler"), cwd=world.disk, status=None)
    return lambda: world.host("rm", "-r", "filler", cwd=world.disk)


def works_or_asks_for_room(world, *arguments):
    done = world.remand(*arguments, status=None)
    assert done.returncode == 0 or ("No space left" in done.stderr and ROOM in done.stderr), (
        arguments, done.stderr)
    assert "sysctl" not in done.stderr
    return done.returncode == 0


@pytest.mark.parametrize("filler", FILLERS)
@pytest.mark.parametrize("small", ["state"], indirect=True)
def test_a_jail_that_fills_the_disk_leaves_work_that_can_be_seen_and_sorted(small, filler):
    many = ("; mkdir env; echo '*' >env/.gitignore;"
            "for n in $(seq 150); do true >empty-and-with-a-long-name-$n; done")
    filled = small.jail(WORK + many + ";" + FILLERS[filler].format("filler"), status=1)
    assert "No space left" in filled.stderr

    assert HELD.items() <= small.changes().items()
    assert "+2" in small.remand("diff", "a").stdout
    small.remand("discard", "--no-undo", "filler", "env")
    small.remand("apply")

    assert is_done(small) and small.changes() == {}


@pytest.mark.parametrize("filler", ["bytes", pytest.param("files", marks=pytest.mark.thorough)])
@pytest.mark.parametrize("small", ["state", "project"], indirect=True)
def test_on_a_full_disk_each_verb_works_or_asks_for_room_and_loses_nothing(small, filler):
    small.jail(WORK + COMMIT)
    small.remand("gc")
    make_room = fill(small, filler)

    assert small.changes() == HELD
    assert "+2" in small.remand("diff").stdout
    for arguments in (["exec", "true"], ["exec", "-d", "other", "true"], ["drafts"], ["gc"],
                      ["exec", "--workspace", "ephemeral", "true"], ["explain"], ["init"]):
        works_or_asks_for_room(small, *arguments)
    small.host("rm", "-f", ".remand.yaml")
    before = snapshot(small.disks.seen(small.project))
    assert not works_or_asks_for_room(small, "apply")
    assert snapshot(small.disks.seen(small.project)) == before

    make_room()
    small.remand("apply")
    assert is_done(small) and small.git("log", "-1", "--format=%s") == "jail"


@pytest.mark.parametrize("small", ["state"], indirect=True)
def test_a_base_that_found_no_room_does_not_cost_a_later_host_edit(small):
    small.jail("echo 2 >>a; cat /dev/zero >filler", status=1)
    small.write({"a": "host\n"})
    works_or_asks_for_room(small, "exec", "true")
    small.remand("discard", "--no-undo", "filler")
    small.jail("true")

    assert "conflict: a" in small.remand("apply", status=1).stderr


def limited(world, option, limit, *arguments):
    return world.host("sh", "-c", f'ulimit {option} {limit}; exec "$@"', "sh", REMAND, *arguments,
                      status=None)


@pytest.mark.parametrize("option, least", [("-n", 64), ("-s", 1024)])
def test_a_limit_that_is_too_low_is_refused_with_its_cure(world, option, least):
    world.commit(START)
    for limit in (least // 5, least - 1):
        for arguments, status in (["exec", "touch", "x"], 125), (["apply"], 2), (["hook"], 2):
            refused = limited(world, option, limit, *arguments)
            assert refused.returncode == status and f"ulimit {option} " in refused.stderr

    for arguments in (["exec", "--host-port", "9", "sh", "-c", WORK + COMMIT], ["diff"], ["apply"],
                      ["undo"], ["discard"], ["explain"], ["gc"]):
        done = limited(world, option, least, *arguments)
        assert done.returncode == 0, (arguments, done.stderr)


@pytest.mark.parametrize("workspace",
                         ["review", pytest.param("direct", marks=pytest.mark.thorough)])
def test_one_jail_too_many_for_the_descriptors_is_refused_and_the_rest_go_on(world, workspace):
    world.commit(START)
    command = ["sh", "-c", 'ulimit -n 64; exec "$@"', "sh", REMAND, "exec", "-q", "--workspace",
               workspace, "sh", "-c", "echo started; read line; echo $line >>d/e/f"]
    jails = []
    while not jails or next_output(jails[-1]):
        assert len(jails) < 64
        jails.append(Popen(command, cwd=world.project, env=world.env, text=True,
                           stdin=PIPE, stdout=PIPE, stderr=PIPE))

    refused = jails.pop()
    assert "ulimit -n" in refused.communicate(timeout=TIMEOUT)[1] and refused.returncode == 125
    for jail in jails:
        # The keeper may be short too, when it looks at what the first of them wrote.
        said = jail.communicate("2\n", TIMEOUT)[1]
        assert jail.returncode == 0 and (not said or "ulimit -n" in said)
    world.remand("apply")
    assert len(jails) > 1 and (world.project / "d/e/f").read_text() == "1\n" + "2\n" * len(jails)


def test_a_git_that_could_not_run_is_asked_again(world):
    world.commit(START)
    world.host("strace", "-o", "/dev/null", "-e", "trace=memfd_create", "-e",
               "inject=memfd_create:error=ENFILE", REMAND, "explain", status=None,
               env=world.traceable_env())

    assert world.jail("git config user.name").stdout == "Test\n"


# A caller may leave any number of descriptors open, so no limit is enough by itself.
CROWDED = """
import os, resource, sys
limit, free = map(int, sys.argv[1:3])
resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
for fd in range(3 + free, limit):
    os.dup2(0, fd)
os.execv(sys.argv[3], sys.argv[3:])
"""
VERBS = {
    "exec": ["exec", "-q", "sh", "-c", "echo 3 >>a"],
    "exec with a gateway": ["exec", "-q", "--host-port", "9", "sh", "-c", "echo 3 >>a"],
    "status": ["status"],
    "diff": ["diff"],
    "apply": ["apply"],
    "discard": ["discard"],
    "undo": ["undo"],
    "drafts": ["drafts"],
    "gc": ["gc", "--undo"],
}
# A walk takes two descriptors a level, so with this the limits of the sweep end at each step of it.
DEEP = "d/" * 28 + "f"
SWEEP = [(64, free) for free in (1, 9, 44, 45, 48)] + [(limit, limit) for limit in range(64, 84)]


@pytest.mark.parametrize("verb, limits", [
    pytest.param("discard", [(64, 64)], id="discard, once"),
    *(pytest.param(verb, SWEEP, id=verb, marks=pytest.mark.thorough) for verb in VERBS)])
def test_with_few_descriptors_a_verb_does_all_or_names_the_cure(world, verb, limits):
    world.commit({**START, DEEP: "1\n"})
    world.host("rm", "-r", ".git/hooks")
    shutil.copytree(world.project, world.outside / "pristine")

    def prepare():
        shutil.rmtree(world.project)
        shutil.rmtree(world.state, ignore_errors=True)
        shutil.copytree(world.outside / "pristine", world.project)
        world.jail(f"{WORK}; echo 2 >>{DEEP}; touch x.o .envrc {COMMIT} --date=2001-01-01T00:00:00",
                   "-e", "GIT_COMMITTER_DATE=2001-01-01T00:00:00")
        if verb == "undo":
            world.remand("apply", status=1)

    def state():
        held = world.status()
        return held, snapshot(world.project), world.git("rev-parse", "HEAD")

    def said(done):
        """An undo names the minute of what it takes back."""
        return re.sub(r" of [-\d]+ \d\d:\d\d", "", done.stdout)

    prepare()
    old = state()
    usual = world.remand(*VERBS[verb], status=None)
    new = now = state()

    for limit in limits:
        if now != old:
            prepare()
        # So that the keeper is started under the limit too.
        world.remand("discard", "no-such-path", status=None)
        done = world.host("python3", "-ISc", CROWDED, *limit, REMAND, *VERBS[verb], status=None)
        now = state()
        if "ulimit -n" in done.stderr:
            assert now in (old, new) and "cannot be undone" not in done.stderr, (limit, done.stderr)
        else:
            assert (done.returncode, done.stderr) == (usual.returncode, usual.stderr), (
                limit, done.stderr)
            assert now == new and (verb in ("drafts", "gc") or said(done) == said(usual)), limit


@pytest.mark.thorough
@pytest.mark.parametrize("filler", FILLERS)
@pytest.mark.parametrize("small", ["state", "project"], indirect=True)
def test_auto_loses_nothing_if_the_disk_fills_before_its_apply(small, filler):
    auto = "--workspace", "auto"
    small.jail("touch first", *auto)
    filling = FILLERS[filler].format("filler")
    if small.disk == small.project.parent:
        free = fill(small, filler)
        done = small.jail(WORK, *auto)
        free()
    else:
        done = small.jail(f"{WORK}; ({filling}) 2>/dev/null || true", *auto)
        small.remand("discard", "-d", "auto", "--no-undo", "filler")
    assert "draft auto" in done.stderr

    small.jail("true", *auto)

    assert is_done(small)
