"""A stand-in for any web server. It answers with what it was asked."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Echo(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"path": self.path, "headers": dict(self.headers)}).encode())

    do_POST = do_PUT = do_DELETE = do_GET


if __name__ == "__main__":
    ThreadingHTTPServer((os.environ["POD_IP"], int(sys.argv[1])), Echo).serve_forever()
