"""offline.py DESCRIPTOR PORT COMMAND...: runs in a new network namespace. Turns loopback on,
sends its name and a listener on PORT out through a socket, and becomes the command."""

import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def raise_loopback():
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "this namespace has a way out"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


if __name__ == "__main__":
    descriptor, port, *command = sys.argv[1:]
    raise_loopback()
    with socket.socket(fileno=int(descriptor)) as outside, socket.socket() as listener:
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        socket.send_fds(outside, [os.readlink(b"/proc/self/ns/net")], [listener.fileno()])
    os.execvp(command[0], command)
