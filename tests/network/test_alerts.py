"""A person behind a full-screen program learns of a denial, and the screen stays the program's."""

import os
import signal

from support.descendants import eventually
from support.gateways import API
from support.screen import CTRL_C, ENTER, LINES, Screen

BLOCKED = "blocked {0}; to allow it: remand allow --save {0}"
NOTIFICATION = b"\033]9;remand: "


def on_screen(net, *arguments, **env):
    program, *words = net.command(*arguments)
    return Screen(net, *words, program=program, size=(24, 160), env={"TERM": "linux", **env})


def has_title(screen, title):
    screen.until(lambda _: screen.cells.title == title)


def last_text(screen, keys):
    screen.press(keys)
    rest = screen.child.read()
    screen.received += rest
    screen.stream.feed(rest)
    return screen.text


def test_vims_screen_and_cursor_stay_as_they_are(net):
    net.write({"file": LINES})
    look_up = ":call timer_start(0, {_ -> job_start('getent hosts other.example')})"
    with on_screen(net, "run", "vim", "--clean", "-n", "file") as screen:
        screen.shows("line 23")
        screen.press(f":nnoremap <silent> Q {look_up}<CR>{ENTER}5G:echo 'ready'{ENTER}")
        before = screen.until(lambda text: text.splitlines()[-1].startswith("ready")
                              and screen.cells.cursor.y == 4)

        screen.press("Q")
        has_title(screen, BLOCKED.format("other.example"))

        assert screen.text.splitlines()[:-1] == before.splitlines()[:-1]
        assert "blocked" not in screen.text and screen.cells.cursor.y == 4
        assert NOTIFICATION + BLOCKED.format("other.example").encode() + b"\a\a" in screen.received
        assert "remand: blocked other.example" in last_text(screen, f":q{ENTER}")
        assert screen.cells.title == ""
        assert screen.received.count(b"\033[22;2t") == screen.received.count(b"\033[23;2t")


def test_the_programs_own_title_waits_until_the_person_has_answered(net):
    script = r"stty -icanon; getent hosts other.example; read _; printf '\033]0;mine\adone'; cat"
    with on_screen(net, "exec", *API, "sh", "-c", script) as screen:
        has_title(screen, BLOCKED.format("other.example"))
        screen.press(ENTER, then="done")
        assert screen.cells.title == BLOCKED.format("other.example")

        net.remand("allow", "other.example")

        has_title(screen, "mine")
        assert "remand: blocked" not in last_text(screen, CTRL_C)


def test_the_title_is_given_back_though_the_jail_has_closed_its_pty(net, descendants):
    script = "stty -icanon; getent hosts other.example; until test -e ~/go; do sleep .01; done"
    with on_screen(net, "run", "sh", "-c", script) as screen:
        has_title(screen, BLOCKED.format("other.example"))
        launcher, = descendants.running("remand")
        os.kill(launcher.pid, signal.SIGSTOP)
        home, = net.state.glob("projects/*/homes/default")
        (home / "go").touch()
        eventually(lambda: not descendants.running("remand-init"))
        os.kill(launcher.pid, signal.SIGCONT)

        assert "remand: blocked other.example" in last_text(screen, "")
        assert screen.cells.title == ""


def test_an_alert_splits_no_character_and_no_sequence(net):
    script = r"""stty -icanon -echo; printf 'a\342\202'; getent hosts one.example; read _
        printf '\254\033[3'; read _; printf '1mb'; cat"""
    with on_screen(net, "run", "sh", "-c", script) as screen:
        screen.until(lambda _: net.log("denied"))
        screen.press(ENTER)
        has_title(screen, BLOCKED.format("one.example"))

        assert screen.press(ENTER, then="b").strip() == "a€b"
        assert screen.cells.buffer[0][2].fg == "red"


def test_a_flood_rings_seldom_and_is_listed_at_the_end(net):
    script = "stty -icanon; getent hosts $(seq -f h%g.example 40); echo drawn; read _"
    with on_screen(net, "run", "sh", "-c", script) as screen:
        screen.shows("drawn")
        has_title(screen, BLOCKED.format("h20.example"))

        assert "blocked" not in screen.text
        assert 1 <= screen.received.count(NOTIFICATION) < 10
        text = last_text(screen, ENTER)
        assert text.count("remand: blocked") == 20 and "there are more network events" in text


def test_a_port_of_the_hosts_moves_no_cursor_while_the_jail_runs(net):
    net.greet(5432, side="host")
    script = "socat -u /dev/null TCP:localhost:5432 2>/dev/null; read _"
    with on_screen(net, "run", "sh", "-c", script, TERM_PROGRAM="vscode") as screen:
        screen.until(lambda _: "--host-port 5432" in screen.cells.title)

        assert screen.text.strip() == "" and b"\033]99;;remand: " in screen.received
        assert "remand: blocked localhost:5432" in last_text(screen, ENTER)
