"""Networks of the tests' own, which reach nothing else. Making one needs root."""

import ctypes
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

CLONE_NEWNET = 0x40000000
BRIDGE = "switch"
HOST_ADDRESS = "10.77.0.1"


def needs_unshare(*options, reason):
    """A container may forbid it even to root."""
    refused = subprocess.run(["unshare", *options, "true"], capture_output=True).returncode != 0
    return pytest.mark.skipif(refused, reason=reason)


needs_root = needs_unshare("--net", reason="making a network namespace needs root's full rights")


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


@contextmanager
def own_network():
    """Put this thread, and all that it starts, in a new namespace that has one switch."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as usual:
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            ip("link set lo up")
            ip(f"link add {BRIDGE} address 02:00:00:00:00:01 type bridge forward_delay 0")
            ip(f"address add {HOST_ADDRESS}/24 dev {BRIDGE}")
            ip(f"link set {BRIDGE} up")
            yield
        finally:
            assert libc.setns(usual.fileno(), CLONE_NEWNET) == 0
