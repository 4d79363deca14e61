"""offline.py DESCRIPTOR PORT COMMAND...: runs in new network and mount namespaces. Turns loopback
on, sends the network's name and a listener on PORT out through a socket, and becomes COMMAND."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def raise_loopback():
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "this namespace has a way out"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def own_codex_sockets():
    """Codex names this folder by its user's id, which in here is 0 for all of a machine's users."""
    folder = Path("/tmp/codex-daemon-0")
    folder.mkdir(mode=0o700, exist_ok=True)
    subprocess.run(["/bin/mount", "-t", "tmpfs", "-o", "mode=700", "none", folder], check=True)


if __name__ == "__main__":
    descriptor, port, *command = sys.argv[1:]
    raise_loopback()
    own_codex_sockets()
    with socket.socket(fileno=int(descriptor)) as outside, socket.socket() as listener:
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        socket.send_fds(outside, [os.readlink(b"/proc/self/ns/net")], [listener.fileno()])
    os.execvp(command[0], command)
