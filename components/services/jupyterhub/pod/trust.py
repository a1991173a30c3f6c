"""Has the hub's sign-in trust the platform's certificate beside the public roots."""

import tempfile
from pathlib import Path

import certifi
from tornado.httpclient import HTTPRequest

# Tornado takes one file of roots only.
with tempfile.NamedTemporaryFile(suffix=".pem", delete=False) as _trusted:
    for _file in (certifi.where(), "/etc/ca-bundle/ca.pem"):
        _trusted.write(Path(_file).read_bytes() + b"\n")

# The hub and its authenticator each replace the defaults that `AsyncHTTPClient.configure` gives.
HTTPRequest._DEFAULTS["ca_certs"] = _trusted.name
