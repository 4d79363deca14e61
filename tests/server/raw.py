"""Clients that are sockets, so that they can stall in ways that no library would."""

HEADERS, DATA, RESET, SETTINGS, PING, GOAWAY = 1, 0, 3, 4, 6, 7
END_STREAM = ACK = 1
END_HEADERS = 4


def frame(kind, flags, stream, body=b""):
    return len(body).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + body


PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0)


def frames(connection):
    """Yields the kind and flags of each HTTP/2 frame that the server sends."""
    with connection.makefile("rb") as stream:
        while head := stream.read(9):
            stream.read(int.from_bytes(head[:3]))
            yield head[3], head[4]


def grpc_call(rpc, stream=1, request=b""):
    """Returns the frames that call an RPC."""
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": f"/erun.status.v1.StatusService/{rpc}",
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
    }
    block = "".join(f"\0{len(k):c}{k}{len(v):c}{v}" for k, v in headers.items()).encode()
    message = len(request).to_bytes(5) + request
    return frame(HEADERS, END_HEADERS, stream, block) + frame(DATA, END_STREAM, stream, message)


def http_get(path, version="1.1"):
    return f"GET {path} HTTP/{version}\r\n\r\n".encode()
