"""Has the hub's sign-in trust the config's CA bundle, whichever code does the signing in."""

from tornado.httpclient import HTTPRequest

# The hub and its authenticator each replace the defaults that `AsyncHTTPClient.configure` gives.
HTTPRequest._DEFAULTS["ca_certs"] = "/etc/ca-bundle/ca.pem"
