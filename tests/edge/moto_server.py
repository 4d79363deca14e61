"""Serves a mock AWS, in a new network namespace, until its input ends. The next port refuses."""

import fcntl
import socket
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from moto.server import ThreadedMotoServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


class Refusal(BaseHTTPRequestHandler):
    """Answers with the AWS error that the path names."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        code = self.path.strip("/")
        self.send_response(400)
        self.end_headers()
        self.wfile.write(
            f"<ErrorResponse><Error><Code>{code}</Code><Message>No</Message></Error></ErrorResponse>".encode()
        )


if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
    ThreadedMotoServer("127.0.0.1", int(sys.argv[1]), verbose=False).start()
    refusals = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) + 1), Refusal)
    threading.Thread(target=refusals.serve_forever, daemon=True).start()
    print("ready", flush=True)
    sys.stdin.read()
