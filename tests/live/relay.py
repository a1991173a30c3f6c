"""Stands between a command and the sandbox's proxy, and can cut it off from some hosts."""

import os
import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.proxy = urlsplit(os.environ["HTTPS_PROXY"])
        self.blocked, self.open, self.dropped = None, {}, 0
        url = f"http://127.0.0.1:{self.server_address[1]}"
        self.environment = {"HTTPS_PROXY": url, "https_proxy": url}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    @contextmanager
    def cut(self, hosts):
        self.blocked = hosts
        for client, request in list(self.open.items()):
            self.drop_if_blocked(client, request)
        try:
            yield
        finally:
            self.blocked = None

    def drop_if_blocked(self, client, request):
        if self.blocked and re.search(self.blocked, request):
            self.dropped += 1
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
            return True
        return False


class _Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        relay.open[client] = request = client.recv(1024, socket.MSG_PEEK).decode()
        if not relay.drop_if_blocked(client, request):
            with socket.create_connection((relay.proxy.hostname, relay.proxy.port)) as onward:
                threading.Thread(target=_copy, args=(onward, client), daemon=True).start()
                _copy(client, onward)
        del relay.open[client]


def _copy(source, target):
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
