"""The DNS record of `dns.auto_provision`. It is in no state, so that no plan can delete it."""

import os

from repot.clients.cloudflare import Record
from repot.clouds.registry import CLOUDS
from repot.config.overlay import CLOUDFLARE_VARIABLE
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.model.properties import reveal


def find_record(deployment: Deployment) -> Record | None:
    """Return the record that repot manages, if any.

    Calling this before an apply proves the token.
    """
    config = deployment.config
    if not (config.dns.auto_provision and config.domain):
        return None
    given = config.dns.cloudflare_token
    # Where Nebari took the setting and made no record, the one in use is the operator's own.
    if deployment.lock.adoption and not CLOUDS[config.provider].nebari_made_dns and not given:
        deployment.say(
            "warning",
            None,
            f"Nebari ignored `dns.auto_provision` on `provider: {config.provider}`, so the record "
            "stays as it is. To have repot keep it, give `dns.cloudflare_token`.",
        )
        return None
    token = given.get_secret_value() if given else os.environ.get(CLOUDFLARE_VARIABLE)
    if not token:
        raise RepotError(
            f"`dns.auto_provision` needs a token. Set {CLOUDFLARE_VARIABLE}, or give "
            "`dns.cloudflare_token`."
        )
    return Record(token, config.domain)


def upsert_record(deployment: Deployment, record: Record) -> None:
    address = reveal(deployment.backend.states["ingress"].outputs["load_balancer"])
    if done := record.point_to(address):
        deployment.say("notice", "ingress", done)


def remove_record(deployment: Deployment) -> None:
    """Delete the record before a teardown, since a stranger may get that address next."""
    address = reveal(deployment.backend.states["ingress"].outputs.get("load_balancer"))
    try:
        record = find_record(deployment) if address else None
        if done := record and record.withdraw_from(address):
            deployment.say("notice", "ingress", done)
    except RepotError as error:
        deployment.say(
            "warning", "ingress", f"Delete the DNS record of {address} yourself. {error}"
        )
