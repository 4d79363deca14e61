"""Serves a mock AWS, in a new network namespace, until its input ends."""

import fcntl
import socket
import struct
import sys

from moto.server import ThreadedMotoServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
    ThreadedMotoServer("127.0.0.1", int(sys.argv[1]), verbose=False).start()
    print("ready", flush=True)
    sys.stdin.read()
