"""The secrets that a deployment draws for itself, each known by its resource's name."""

from fnmatch import fnmatchcase

# By type, the output that has the value.
VALUE_OUTPUTS = {
    "random:index/randomPassword:RandomPassword": "result",
    "tls:index/privateKey:PrivateKey": "privateKeyPem",
}
# It belongs to one deployment's certificate, so no backup holds it and no restore replaces it.
CERTIFICATE_KEY = "traefik-certificate-key"
BOT_SECRET = "keycloak-bot-password"
# All who use these read them at each start. A database keeps the password of its first one.
ROTATABLE = (
    "*-client-secret",
    "conda-store-token-*",
    "extension-*-signing-key",
    "forward-auth-cookie-secret",
    "hub-token-dask-gateway",
    "hub-token-repot",
    "jupyterhub-apps-key",
    "jupyterhub-proxy-token",
)


def can_rotate(name: str) -> bool:
    return any(fnmatchcase(name, each) for each in ROTATABLE)
