"""Replaces the secrets that users could read before a deployment was hardened."""

import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress

from repot.clients.keycloak import AdminApi
from repot.clients.kubernetes.restarts import Readers
from repot.commands.keycloak import as_bot
from repot.deployment import generated_secrets
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.model.generated import BOT_SECRET, can_rotate
from repot.model.keycloak import BOT_USER, READER, REALM

_READER_SECRET = "realm-reader-password"
# Beside those that `repot secret rotate` takes.
_ALSO = ("conda-store-redis-password", _READER_SECRET)
# This step draws it, after the holes are closed.
_UNEXPOSED = "keycloak-database-password"
_KEY_PROVIDER = "org.keycloak.keys.KeyProvider"
_SIGNING_KEYS = ("rsa-generated", "hmac-generated")
_KEY_SETTINGS = ("active", "algorithm", "enabled", "keySize", "keyUse", "priority", "secretSize")


def rotate(deployment: Deployment, deploy: Callable[[], None]) -> None:
    """Draw them anew, and deploy. After a failure at any point, this can be run again."""
    backend, readers = (
        deployment.backend,
        Readers(deployment.cluster(), deployment.config.namespace),
    )
    names = [
        name for name in generated_secrets.places(deployment) if can_rotate(name) or name in _ALSO
    ]
    drawn = {name: secrets.token_hex(16) for name in names}
    with backend.leased():
        api, bot_password = as_bot(deployment), _next_bot_password(deployment)
        api.set_password(READER, drawn[_READER_SECRET])
        api.set_password(BOT_USER, bot_password)
        generated_secrets.exchange(deployment, drawn | {BOT_SECRET: bot_password})
        for realm in (REALM, "master"):
            _replace_signing_keys(deployment, api, realm)
    deploy()
    for restarted in readers.restart(*drawn.values()):
        deployment.say("notice", "services", f"restarted {restarted}")


def finish_bot_rotation(deployment: Deployment) -> None:
    """Record the bot's new password, if a run was cut short after Keycloak had taken it."""
    with suppress(RepotError):
        as_bot(deployment).get("master")
        return
    with suppress(RepotError, KeyError), deployment.backend.leased():
        password = _next_bot_password(deployment)
        as_bot(deployment, password).get("master")
        generated_secrets.exchange(deployment, {BOT_SECRET: password})


def _next_bot_password(deployment: Deployment) -> str:
    """Derive the bot's next password from state.

    Keycloak and state cannot take a new one in the same instant.
    """
    known = generated_secrets.values(deployment)
    return hmac.digest(known[_UNEXPOSED].encode(), known[BOT_SECRET].encode(), "sha256").hex()[:32]


def _replace_signing_keys(deployment: Deployment, api: AdminApi, realm: str) -> None:
    providers = api.get(realm, "identity-provider", "instances")
    protocols = {each["providerId"] for each in providers}
    if "saml" in protocols | {each.get("protocol") for each in api.every(realm, "clients")}:
        deployment.say(
            "warning",
            None,
            f"The realm {realm} keeps its signing keys, since its SAML partners have them on "
            "record. Replace them in Keycloak's console, together with those partners.",
        )
        return
    for old in api.get(realm, "components", type=_KEY_PROVIDER):
        if old["providerId"] in _SIGNING_KEYS:
            settings = {key: it for key, it in old["config"].items() if key in _KEY_SETTINGS}
            new = {key: old[key] for key in ("name", "parentId", "providerId", "providerType")}
            api.change("POST", realm, "components", body=new | {"config": settings})
            api.change("DELETE", realm, "components", old["id"])
