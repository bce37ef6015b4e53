"""Runs a test in network and mount namespaces of its own, where only loopback can be reached."""

import functools
import os
import subprocess
import sys

from tests.support.server import PAGETEXT

INSIDE = "TEST_IN_NAMESPACE"


def isolated(*command):
    """As root, or wherever users may make namespaces."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--net", "--mount", *user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def in_namespace(test):
    """The test must make its own servers: those of a fixture would be started outside too."""

    @functools.wraps(test)
    def run(**fixtures):
        if INSIDE in os.environ:
            return test(**fixtures)
        name = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        command = isolated(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", name)
        inner = subprocess.run(command, env=os.environ | {INSIDE: "1"}, capture_output=True, text=True, check=False)
        assert inner.returncode == 0, inner.stdout + inner.stderr
        return None

    return run


class Network:
    """Hosts in namespaces of their own, each linked to a bridge in this one. Use it inside `in_namespace`."""

    address = "10.77.0.1"

    def __init__(self):
        self._holders = {}
        _ip("link add lan type bridge", f"address add {self.address}/24 dev lan", "link set lan up")

    def host(self):
        """The options that put a Server on a new host."""
        number = len(self._holders) + 2
        address = f"10.77.0.{number}"
        holder = subprocess.Popen(isolated("sh", "-c", "echo; exec cat"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._holders[address] = holder
        holder.stdout.readline()
        enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        _ip(f"link add {address} type veth peer name eth0 netns {holder.pid}", f"link set {address} master lan up")
        _ip(f"address add {address}/24 dev eth0", "link set eth0 up", enter=enter)
        return {"host": address, "command": (*enter, PAGETEXT)}

    def link(self, address, connected):
        """Off the bridge, its packets vanish without a word to either end."""
        _ip(f"link set {address} {'master lan' if connected else 'nomaster'}")

    def close(self):
        for holder in self._holders.values():
            holder.communicate()


def _ip(*commands, enter=()):
    subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
