"""A TCP relay in front of a server of the tests' own, which notes what clients send."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.target, self.sent, self.silent = port, [], False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def instead_in(self, url):
        return url.replace(f"127.0.0.1:{self.target}", f"127.0.0.1:{self.port}")

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self.target))
                for pair in ((client, server, self.sent), (server, client, None)):
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, sink, record):
        with source, suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**20):
                if record is not None:
                    record.append(data)
                if not self.silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def close(self):
        with self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
