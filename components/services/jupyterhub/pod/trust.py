"""Has the hub's sign-in trust the config's CA bundle, whichever code does the signing in."""

from tornado.httpclient import AsyncHTTPClient

AsyncHTTPClient.configure(
    AsyncHTTPClient.configured_class(), defaults={"ca_certs": "/etc/ca-bundle/ca.pem"}
)
