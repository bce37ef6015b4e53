"""Runs a test in a network namespace of its own, where only loopback can be reached."""

import functools
import os
import subprocess
import sys

INSIDE = "TEST_IN_NAMESPACE"


def isolated(*command):
    """As root, or wherever users may make namespaces."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--net", *user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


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
