"""Werkzeug closes every connection, which costs a TLS handshake for each of thousands of calls."""

import traceback
from io import BytesIO

from werkzeug.exceptions import InternalServerError
from werkzeug.serving import WSGIRequestHandler
from werkzeug.test import run_wsgi_app
from werkzeug.wsgi import get_input_stream


class KeepAlive(WSGIRequestHandler):  # type: ignore[misc]
    disable_nagle_algorithm = True

    def run_wsgi(self) -> None:
        self.environ = environ = self.make_environ()
        # Whatever the application left unread would pass for the next request.
        environ["wsgi.input"] = BytesIO(get_input_stream(environ).read())
        try:
            chunks, status, headers = run_wsgi_app(self.server.app, environ, buffered=True)
        except Exception:
            traceback.print_exc()
            chunks, status, headers = run_wsgi_app(InternalServerError(), environ, buffered=True)
        body = b"".join(chunks)
        headers.setdefault("Content-Length", str(len(body)))
        self.send_response(int(status.split()[0]))
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
