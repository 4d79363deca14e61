"""offline.py DESCRIPTOR PORT COMMAND...: runs in a new network namespace. Turns loopback on,
sends a listener on PORT out through a socket, and becomes the command."""

import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

descriptor, port, *command = sys.argv[1:]
assert not Path("/proc/net/route").read_text().splitlines()[1:], "this namespace has a way out"
with socket.socket(fileno=int(descriptor)) as outside, socket.socket() as listener:
    fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    listener.bind(("127.0.0.1", int(port)))
    listener.listen()
    socket.send_fds(outside, [b"."], [listener.fileno()])
os.execvp(command[0], command)
