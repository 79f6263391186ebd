"""remand allow and deny, with --host-port and --publish."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.gateways import API
from support.ports import start_server, visit, wait_until
from support.probes import profile
from support.world import TIMEOUT


def test_a_host_port_is_granted_and_deny_cuts_only_what_is_open_to_it(net):
    net.greet(5432, 5433, side="host", address="127.0.0.1")
    hold = "mkfifo /tmp/{0}; socat -u TCP:localhost:{0} /tmp/{0} 2>/dev/null & head -1 /tmp/{0}"
    count = "ss -Htn state established dport = :1 | wc -l"
    with net.running_jail("--host-port", 5433) as jail:
        assert jail.dial("localhost:5432") == ["ECONNREFUSED"]
        assert "host port 5432 in 1" in net.remand("allow", "--host-port", 5432).stdout
        jail.run(hold.format(5432) + "\n" + hold.format(5433))
        assert jail.run(count) == "2\n"

        net.remand("deny", "--host-port", 5432)
        assert jail.run(count) == "1\n"
        assert jail.dial("localhost:5432", "localhost:5433") == ["ECONNREFUSED", "hello"]

        net.remand("deny", "--host-port", 5433)
        assert jail.run(count) == "0\n"
        assert "No running jail had" in net.remand("deny", "--host-port", 5433).stdout


def test_a_port_is_published_and_deny_cuts_only_its_clients(net):
    with net.running_jail(*API) as jail, \
            net.namespaces.socket("host", "127.0.0.1") as cut, \
            net.namespaces.socket("host", "127.0.0.1") as kept:
        for port in 3000, 3001:
            jail.run(f"socat TCP-LISTEN:{port},fork PIPE >/dev/null 2>&1 &")
        wait_until(lambda: jail.run("ss -Htln sport ge :3000 | wc -l") == "2\n")
        assert visit(net, 3000) is None

        net.remand("allow", "--publish", 3000, "--publish", 3001)
        for client, port in (cut, 3000), (kept, 3001):
            client.settimeout(TIMEOUT)
            client.connect(("127.0.0.1", port))
            client.sendall(b"a")
            assert client.recv(1) == b"a"

        net.remand("deny", "--publish", 3000)
        with pytest.raises(ConnectionResetError):
            cut.recv(1)
        kept.sendall(b"b")
        assert kept.recv(1) == b"b"
        assert visit(net, 3000) is visit(net, 3000, "::1") is None


def test_siblings_share_a_port_and_no_other_jail_does(net):
    net.greet(4000, side="host", address="::1")
    with net.running_jail(*API) as first, net.running_jail(*API) as second, \
            net.running_jail(*API, "-d", "other"):
        start_server(second, 3000)
        start_server(second, 4000)
        assert net.remand("allow", "--publish", 4000, status=1).stderr.count("in use") == 3
        assert visit(net, 4000) is None

        done = net.remand("allow", "--publish", 3000, status=1)
        assert "in 2 running jails" in done.stdout and done.stderr.count("in use") == 1
        first.close()
        assert wait_until(lambda: visit(net, 3000)) == "from the jail"


def test_a_stopped_jail_holds_up_no_other_and_follows_once_resumed(net):
    with net.running_jail(*API, "-d", "other"), net.running_jail(*API) as jail:
        start_server(jail, 3000)
        pid = json.loads(net.remand("ps", "--json").stdout)[0]["pid"]
        for verb, status, answer in ("allow", 1, "from the jail"), ("deny", 0, None):
            with ThreadPoolExecutor() as pool:
                os.kill(pid, signal.SIGSTOP)
                try:
                    done = pool.submit(net.remand, verb, "--host-port", 5432, "--publish", 3000,
                                       status=status)
                    wait_until(lambda: visit(net, 3000) == answer)
                finally:
                    os.kill(pid, signal.SIGCONT)
            assert "host port 5432 in 2" in done.result().stdout
            assert "gave up" not in done.result().stderr


def test_a_port_that_would_lead_to_itself_or_is_denied_is_refused(net):
    with net.running_jail("--host-port", 5432, "--publish", 3000, "--deny", "127.0.0.1:6379"):
        for option, port, cause in [("--publish", 5432, "deny --host-port 5432"),
                                    ("--host-port", 3000, "deny --publish 3000"),
                                    ("--host-port", 6379, "--deny denies")]:
            assert cause in net.remand("allow", option, port, status=1).stderr
    with net.running_jail("--host-network"):
        net.remand("allow", "--host-port", 5432)
        assert "host's network" in net.remand("deny", "--publish", 3000, status=1).stderr


def test_a_port_of_the_start_is_taken_back_and_given_again(net):
    with net.running_jail("--publish", 3000) as jail:
        start_server(jail, 3000)
        for verb, answer in ("deny", None), ("allow", "from the jail"):
            net.remand(verb, "--publish", 3000)
            assert visit(net, 3000) == answer


def test_a_port_that_no_jail_could_take_is_not_saved(net):
    net.greet(5432, side="host", address="127.0.0.1")
    with net.running_jail(*API):
        done = net.remand("allow", "--save", "--publish", 5432, "--publish", 3000, status=1)

    assert net.jail("echo started").stdout == "started\n"
    assert "Not saved" in done.stdout
    assert "Removed" in net.remand("deny", "--save", "--publish", 3000).stdout


def test_saved_ports_hold_for_later_jails_also_beside_the_one_that_has_them(net):
    net.greet(5432, side="host", address="127.0.0.1")
    both = ("--save", "--host-port", 5432, "--publish", 3000)
    with net.running_jail(*API) as first:
        net.remand("allow", *both)
        with net.running_jail() as later:
            start_server(later, 3000)
            assert later.dial("localhost:5432") == ["hello"]
            assert "once it is free" in later.errors.read_text()
            first.close()
            assert wait_until(lambda: visit(net, 3000)) == "from the jail"

    assert net.remand("deny", *both).stdout.count("Removed") == 2
    assert net.dial(API, "localhost:5432") == ["ECONNREFUSED"]
    profile(net, "network: {host_ports: 5432, publish: 3000}", name="default")
    assert net.remand("deny", *both, status=1).stderr.count("default.yaml:1") == 2
