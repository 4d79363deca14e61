"""A TCP load balancer whose link can fail."""

import contextlib
import itertools
import select
import socket
import threading


class Balancer:
    """Gives each connection to the next of `backends` that answers. While `link` is `cut` it
    closes every connection. A connection that meets `lost` never carries another byte."""

    def __init__(self, stack, backends):
        self.backends, self.link = backends, "up"
        self._turns = itertools.count()
        self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        stack.callback(self._listener.shutdown, socket.SHUT_RDWR)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=[client], daemon=True).start()

    def _dial(self):
        for _ in self.backends:
            backend = self.backends[next(self._turns) % len(self.backends)]
            with contextlib.suppress(OSError):
                return socket.create_connection(backend.grpc_address.split(":"))
        raise ConnectionRefusedError

    def _carry(self, client):
        with client, contextlib.suppress(OSError), self._dial() as server:
            peers, lost = {client: server, server: client}, False
            while self.link != "cut":
                for source in select.select(peers, [], [], 0.05)[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    if not (lost := lost or self.link != "up"):
                        peers[source].sendall(data)
