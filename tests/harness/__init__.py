"""Runs the built programs in throw-away homes, and calls them as their users do."""

from tests.harness.home import BIN, ROOT, TESTDATA, VERSION, Home, wait_for
from tests.harness.server import HttpReply, Server

__all__ = ["BIN", "ROOT", "TESTDATA", "VERSION", "Home", "HttpReply", "Server", "wait_for"]
