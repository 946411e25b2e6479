"""Real programs on loopback, for the tests marked ``services``."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.rig import eventually


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed; .ci/run installs it")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def output(name, *arguments, **options):
    """Run a program that must succeed, and return all that it printed."""
    words = [program(name), *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def running(port, name, *arguments, **environment):
    def answers():
        assert process.poll() is None, f"{name} has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    words = [program(name), *map(str, arguments)]
    with subprocess.Popen(words, env=os.environ | environment) as process:
        try:
            eventually(answers)
            yield
        finally:
            process.kill()
