"""The Debian packages that `install` has built, and each way to have remand with no checkout."""

import os
import re
import shutil
import struct

import pytest

from support import binaries
from support.examples import example
from support.packages import in_system

# A denied read, a held write, a directory renamed through the seccomp trap, a review and an apply.
MAIN_JOB = """
mkdir -p "$HOME/job/old" && cd "$HOME/job"
echo private >../diary; echo one >file; echo kept >old/kept
git init --quiet
remand doctor >&2
remand exec -q cat ../diary 2>/dev/null || echo unread
remand exec -q sh -c 'echo two >file; mv old new'
cat file
remand status
remand apply >&2
cat file new/kept
"""
MAIN_JOB_PRINTS = "unread\none\nmodified file\nadded    new/kept\ndeleted  old/kept\ntwo\nkept\n"
AUDIT_ARCHES = {"amd64": 0xC000003E, "arm64": 0xC00000B7}
PROFILE = "usr/share/remand/apparmor.d/remand"
each_architecture = pytest.mark.parametrize("architecture", AUDIT_ARCHES)


def package(made, architecture="amd64"):
    found, = made.glob(f"remand_*_{architecture}.deb")
    return found


def unpack(world, deb, name="unpacked"):
    world.host("dpkg-deb", "--extract", deb, world.outside / name)
    return world.outside / name


def main_job(world, bin_directory):
    return world.host("sh", "-ec", MAIN_JOB, env={"PATH": f"{bin_directory}:/usr/bin:/bin"}).stdout


@each_architecture
def test_it_holds_all_its_parts_and_nothing_setuid(world, made, architecture):
    deb = package(made, architecture)
    rows = [line.split() for line in world.host("dpkg-deb", "-c", deb).stdout.splitlines()]

    assert {row[5][2:] for row in rows} >= {
        "usr/bin/remand", "usr/share/man/man1/remand.1.gz",
        "usr/share/man/man5/remand-profile.5.gz", "usr/share/man/man7/remand-draft.7.gz",
        "usr/share/bash-completion/completions/remand", "usr/share/zsh/vendor-completions/_remand",
        "usr/share/fish/vendor_completions.d/remand.fish", "usr/share/remand/profile.schema.json",
        PROFILE}
    assert {(row[0], row[1]) for row in rows} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")}
    assert "libyaml (= " in world.host("dpkg-deb", "--field", deb, "Static-Built-Using").stdout
    assert ", libgit2-" in world.host("dpkg-deb", "--field", deb, "Depends").stdout


def test_each_link_in_its_docs_leads_to_a_file(world, made):
    pages = unpack(world, package(made)).glob("usr/share/doc/remand/**/*.md")
    targets = [page.parent / link for page in pages
               for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]

    assert len(targets) > 20 and [path for path in targets if not path.is_file()] == []


def test_the_readmes_install_works_in_a_new_system(made):
    log = (made / "newcomer.log").read_text()
    steps = {re.sub(" +#.*", "", example(page, "./dev package").text)
             for page in ("README.md", "docs/install.md")}

    assert len(steps) == 1
    assert "Setting up remand" in log and log.endswith("the README's steps passed\n"), log[-2000:]


@each_architecture
def test_lintian_has_nothing_to_say(made, architecture):
    log = (made / f"{architecture}.log").read_text()

    assert re.search(r"^dpkg-buildpackage: info: binary-only upload.*\nlintian passed$", log, re.M)


@each_architecture
def test_its_programs_are_hardened(world, made, architecture):
    programs = binaries.programs(unpack(world, package(made, architecture)))
    log = (made / f"{architecture}.log").read_text().splitlines()
    compiles = [line.split() for line in log if re.search(r" -c \S+\.c$", line)]

    assert len(programs) > 5 and len(compiles) > 100
    for program in programs:
        assert binaries.missing_from_link(program) == []
        assert binaries.missing_from_compile(program, compiles) == []
    assert all(any("-D_FORTIFY_SOURCE=" in flag for flag in flags) for flags in compiles)


@each_architecture
def test_its_filters_are_for_its_architecture(world, made, architecture):
    launcher = unpack(world, package(made, architecture)) / "usr/bin/remand"
    # A filter starts by loading the call's architecture, and comparing that with its own.
    start = re.escape(struct.pack("<HBBIH", 0x20, 0, 0, 4, 0x15)) + b"..(....)"
    found = re.findall(start, launcher.read_bytes(), re.DOTALL)

    assert len(found) > 1 and set(found) == {struct.pack("<I", AUDIT_ARCHES[architecture])}


def test_the_installed_package_does_the_main_job(world, made):
    system = in_system(made / "installed", "--bind", world.home, "/home/me", "--chdir", "/")

    done = world.host(*system, "sh", "-ec", MAIN_JOB, env={"HOME": "/home/me"})

    assert done.stdout == MAIN_JOB_PRINTS


def test_the_package_unpacked_anywhere_does_it(world, made):
    directory = unpack(world, package(made), "any where")

    assert main_job(world, directory / "usr/bin") == MAIN_JOB_PRINTS


def test_an_install_into_the_home_does_it_once_the_clone_is_gone(world, made):
    clone = world.outside / "clone"
    world.git("config", "--global", "safe.directory", "*")
    world.git("clone", f"file://{made}/remand.git", clone)

    world.host("sh", "-ec", example("docs/install.md", "meson setup").text, cwd=clone, timeout=1000)
    shutil.rmtree(clone)

    assert main_job(world, world.home / ".local/bin") == MAIN_JOB_PRINTS
    assert (world.home / ".local/share/remand/profile.schema.json").exists()


def test_the_arm64_package_does_it_on_an_arm64_kernel(world, made):
    root, disk = world.outside / "root", world.outside / "disk"
    shutil.copytree(made / "arm64", root, symlinks=True, ignore=lambda directory, _: (
        os.listdir(directory) if directory.endswith(("/arm64/dev", "/arm64/var")) else []))
    world.write({
        "etc/passwd": "me:x:1000:1000::/home/me:/bin/sh\n",
        "job": "mkdir -p /home/me; chown me /home/me; /bin/busybox su me -c 'sh -e /main-job'",
        "main-job": "exec 2>/home/me/errors; trap 'cat ~/errors' EXIT; export NO_COLOR=1\n"
                    f"echo START\n{MAIN_JOB}"
                    "remand exec -q /bin/busybox unshare -U true || echo no namespace\n"
                    "remand exec -q uname -m; echo END",
    }, root)
    world.host("mkfs.ext4", "-q", "-d", root, disk, "1G")

    console = world.host(
        "qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a57", "-m", "512M",
        "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
        "-kernel", made / "arm64.kernel", "-initrd", made / "arm64.initramfs",
        "-append", "console=ttyAMA0 loglevel=1 panic=-1",
        "-drive", f"file={disk},if=none,id=disk,format=raw,cache=unsafe",
        "-device", "virtio-blk-pci,drive=disk", timeout=1000).stdout

    assert f"START\n{MAIN_JOB_PRINTS}no namespace\naarch64\nEND\n" in console, console


def parse(world, system, *arguments, **options):
    """Has that system's AppArmor read profiles, and load none."""
    parser = ["apparmor_parser", "--skip-kernel-load", "--skip-cache", *arguments]
    return world.host(*in_system(system, "--chdir", "/"), *parser, **options).stdout


def test_apparmor_4_takes_the_profile(world, made):
    text = (unpack(world, package(made)) / PROFILE).read_text()

    assert "profile remand \"/usr/bin/remand\"" in text
    assert parse(world, made / "apparmor-4", "--names", input=text) == "remand\n"
    parse(world, made / "apparmor-4", input=text)
    parse(world, made / "apparmor-4", input=text.replace("userns,", "usrens,"), status=1)


def test_the_systems_own_apparmor_can_still_read_all_its_profiles(world, made):
    has_abi = (made / "installed/etc/apparmor.d/abi/4.0").exists()

    names = parse(world, made / "installed", "--names", "/etc/apparmor.d").split()

    assert names and ("remand" in names) == has_abi


class Dpkg:
    """An empty system that only dpkg works on, and where the package's scripts run."""

    def __init__(self, world, made):
        self.world, self.root = world, world.outside / "system"
        self.profile = self.root / "etc/apparmor.d/remand"
        # dpkg runs no trigger of a package until it takes its dependencies for installed.
        status = (made / "installed/var/lib/dpkg/status").read_text().split("\n\n")
        others = [entry for entry in status
                  if not entry.startswith(("Package: remand\n", "Package: apparmor\n"))]
        world.write({"var/lib/dpkg/status": "\n\n".join(others)}, self.root)

    def __call__(self, *arguments):
        self.world.host("dpkg", f"--root={self.root}", "--log=/dev/null",
                        "--force-not-root,script-chrootless", *arguments)

    def install_apparmor_4(self):
        source = self.world.outside / "apparmor"
        self.world.write({
            "DEBIAN/control": "Package: apparmor\nVersion: 4\nArchitecture: all\n",
            "DEBIAN/conffiles": "/etc/apparmor.d/abi/4.0\n",
            "etc/apparmor.d/abi/4.0": "",
        }, source)
        self.world.host("dpkg-deb", "--build", source)
        self("--install", f"{source}.deb")


def test_the_profile_is_put_in_force_when_apparmor_4_comes_and_goes_with_the_package(world, made):
    dpkg = Dpkg(world, made)

    dpkg("--install", package(made))
    assert not dpkg.profile.is_symlink()
    dpkg.install_apparmor_4()
    assert os.readlink(dpkg.profile) == f"/{PROFILE}"
    dpkg("--install", package(made))
    assert dpkg.profile.is_symlink()
    dpkg("--remove", "remand")
    assert not dpkg.profile.is_symlink() and not (dpkg.root / "usr").exists()


def test_a_profile_of_the_administrators_own_stays(world, made):
    dpkg = Dpkg(world, made)
    dpkg.install_apparmor_4()
    dpkg.profile.write_text("mine")

    dpkg("--install", package(made))
    dpkg("--purge", "remand")

    assert dpkg.profile.read_text() == "mine"
