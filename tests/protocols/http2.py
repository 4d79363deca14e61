"""HTTP/2 frame by frame, for what no well-behaved client sends."""

import socket

DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = (
    0,
    1,
    3,
    4,
    6,
    7,
    8,
    9,
)
END_STREAM, END_HEADERS, ACK = 1, 4, 1
NO_ERROR, REFUSED_STREAM, CANCEL = 0, 7, 8
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
LARGEST_WINDOW = (1 << 31) - 1


def packed(kind, flags=0, stream=0, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def field(name, value):
    """A literal with no indexing, of under 127 bytes."""
    return b"\0" + bytes([len(name)]) + name.encode() + bytes([len(value)]) + value.encode()


def request(stream, path, verb="GET", flags=END_HEADERS | END_STREAM, more=b""):
    fields = {":method": verb, ":scheme": "http", ":path": path, ":authority": "localhost"}
    return packed(HEADERS, flags, stream, b"".join(map(field, fields, fields.values())) + more)


def opening(window=LARGEST_WINDOW):
    """What a client sends first. `window` is each stream's."""
    settings = packed(SETTINGS, payload=(4).to_bytes(2) + window.to_bytes(4))
    room = packed(WINDOW_UPDATE, payload=(LARGEST_WINDOW - 65535).to_bytes(4))
    return PREFACE + settings + room


class Client:
    def __init__(self, server, window=LARGEST_WINDOW):
        self.socket = socket.create_connection(server.http_address.split(":"), timeout=120)
        self.send, self._input = self.socket.sendall, self.socket.makefile("rb")
        self.send(opening(window))
        self.until(SETTINGS)
        self.send(packed(SETTINGS, ACK))

    def frames(self):
        """Yields each frame's kind, flags, stream and payload, until the connection ends."""
        while head := self._input.read(9):
            yield (
                head[3],
                head[4],
                int.from_bytes(head[5:]),
                self._input.read(int.from_bytes(head[:3])),
            )

    def until(self, kind):
        """Returns the stream and the payload of the next frame of a kind."""
        return next(frame[2:] for frame in self.frames() if frame[0] == kind)

    def close(self):
        self._input.close()
        self.socket.close()
