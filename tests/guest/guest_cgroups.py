"""Runs jails from a chosen cgroup of a guest, and looks at their cgroups from outside."""

from guest_image import UID

CGROUPS = "/sys/fs/cgroup"
EXEC = "remand exec --workspace none"

# Fills one buffer of 128 MiB.
HOG = "dd if=/dev/zero of=/dev/null bs=128M count=1 status=none"

LIST_CGROUPS = f"find {CGROUPS} -ignore_readdir_race -name 'remand-*' -prune 2>/dev/null || true"


def delegate(guest, parent=CGROUPS):
    """Hands a new cgroup to the user, in the way that the kernel's documentation describes."""
    return guest.check(f"""
        cd "$(mktemp -d -p {parent})"
        chmod 755 .
        chown {UID} . cgroup.procs cgroup.threads cgroup.subtree_control
        pwd
    """, root=True).strip()


def remand_cgroups(guest):
    return guest.check(LIST_CGROUPS, root=True).split()


def wait_for_cleanup(guest):
    """For cleanup that the launcher does not wait for. Times out if it never comes."""
    guest.check(f"""
        while [ "$({LIST_CGROUPS})" ]; do sleep 0.1; done
        while grep -qsx remand-janitor /proc/[0-9]*/comm; do sleep 0.1; done
    """, root=True, timeout=60)


def assert_refused(result, *words):
    """For a command that would have printed something."""
    assert (result.status, result.stdout) == (125, ""), result
    for word in words:
        assert word in result.stderr


def assert_out_of_memory(result):
    assert result.status == 137, result
    assert "out of memory" in result.stderr


class Caller:
    """Someone who runs remand. `place` holds the `root` and `via` arguments of Guest.run."""

    def __init__(self, guest, **place):
        self.guest = guest
        self.place = place

    @classmethod
    def in_cgroup(cls, guest, cgroup):
        return cls(guest, via=["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup])

    def run(self, script):
        return self.guest.run(script, **self.place)

    def check(self, script):
        return self.guest.check(script, **self.place)

    def start_jail(self, options, script="exec sleep 1000"):
        """Returns once the jail's command runs. The launcher leads a process group."""
        pid = self.check(f"""
            fifo=$(mktemp -u)
            mkfifo "$fifo"
            setsid {EXEC} {options} sh -c 'echo started; {script}' >"$fifo" &
            read -r _ <"$fifo"
            echo $!
        """)
        return RunningJail(self.guest, int(pid))


class RunningJail:
    def __init__(self, guest, pid):
        self.guest = guest
        self.pid = pid
        self.cgroup, = guest.check(
            f"find {CGROUPS} -name 'remand-jail-{pid}-*' 2>/dev/null || true", root=True).split()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.guest.check(f"""
            kill {self.pid} || true
            while [ -e /proc/{self.pid} ]; do sleep 0.1; done
        """, root=True)

    def read(self, file):
        return self.guest.check(f"cat '{self.cgroup}/{file}'", root=True).strip()
