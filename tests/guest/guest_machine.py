"""A Linux guest under QEMU, with no network, in which the tests may be root and change cgroups."""

import json
import os
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

from guest_image import HERE, HOME, SYSTEM_PATH, UID, make_disk, make_initramfs, program

# Emulation is slow, and how slow depends on the host's load. These only end a test that hangs.
BOOT_SECONDS = 300
COMMAND_SECONDS = 120

# Ubuntu's kernel would deny user namespaces their capabilities, but for apparmor=0.
KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 mitigations=off apparmor=0 cryptomgr.notests"


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


def option_value(path):
    return str(path).replace(",", ",,")


class Guest:
    """Sees /usr, the installed remand and the tests, read-only and at their own paths."""

    def __init__(self, folder, kernel, remand, systemd=False):
        places = sorted({Path("/usr"), remand.parent.parent, HERE.parent})
        shares = {f"share{number}": place for number, place in enumerate(places)}
        make_initramfs(folder / "initramfs", kernel, shares, systemd)
        make_disk(folder / "disk")

        self.folder = folder
        self.environment = {
            "PATH": f"{remand.parent}:{SYSTEM_PATH}", "REMAND": remand, "LANG": "C.UTF-8",
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        }
        self.channel, qemu_end = socket.socketpair()
        self.replies = self.channel.makefile()
        with qemu_end, (folder / "console").open("wb") as console:
            self.qemu = subprocess.Popen(self.qemu_command(kernel, shares, qemu_end.fileno()),
                                         pass_fds=[qemu_end.fileno()], stdin=subprocess.DEVNULL,
                                         stdout=console, stderr=console)

    def qemu_command(self, kernel, shares, channel_fd):
        command = [
            "setpriv", "--pdeathsig=KILL", program("qemu-system-x86_64"),
            # With two emulated CPUs, a guest can freeze when it first limits a cgroup's CPU time.
            "-accel", "tcg", "-smp", "1", "-m", "1G", "-nic", "none", "-nodefaults",
            "-display", "none", "-serial", "stdio", "-no-reboot",
            "-kernel", kernel / "vmlinuz", "-initrd", self.folder / "initramfs",
            "-append", KERNEL_OPTIONS,
            "-drive", f"file={option_value(self.folder)}/disk,format=raw,if=virtio,cache=unsafe",
            "-chardev", f"socket,id=agent,fd={channel_fd}",
            "-device", "virtio-serial", "-device", "virtserialport,chardev=agent",
        ]
        for tag, place in shares.items():
            command += ["-virtfs", f"local,path={option_value(place)},mount_tag={tag},"
                                   "security_model=none,readonly=on,multidevs=remap"]
        return command

    def __enter__(self):
        try:
            self.check(f"install -d -o {UID} -g {UID} {HOME}", root=True, timeout=BOOT_SECONDS)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.wait()
        self.replies.close()
        self.channel.close()
        (self.folder / "disk").unlink()

    def request(self, **request):
        self.channel.settimeout(request["timeout"] + COMMAND_SECONDS)
        try:
            self.channel.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(self.replies.readline())
        except (OSError, ValueError) as error:
            console = (self.folder / "console").read_text(errors="replace")
            raise RuntimeError(f"the guest does not answer; its console:\n{console}") from error

    def run(self, script, root=False, via=(), timeout=COMMAND_SECONDS):
        """Runs `script` with `sh -e`, in the home of the user or of root.

        `via` is a command, run as root, that executes its further arguments: it chooses the
        script's cgroup, mounts or capabilities.
        """
        home = "/root" if root else HOME
        identity = [] if root else ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        wrapper = [*via, *identity, "env", "-i", "-C", home, f"HOME={home}", *variables]
        result = Result(**self.request(wrapper=wrapper, script=script, timeout=timeout))
        if result.status is None:
            raise TimeoutError(f"{script}\ndid not end in {timeout} s: {result}")
        return result

    def check(self, script, **options):
        """Like run, for a script that must succeed. Returns its output."""
        result = self.run(script, **options)
        if result.status != 0:
            raise AssertionError(f"{script}\nended with {result.status}:\n"
                                 f"{result.stdout}{result.stderr}")
        return result.stdout
