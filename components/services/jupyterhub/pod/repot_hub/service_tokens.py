"""Revokes a service's old token, which the hub would otherwise accept for ever."""

from __future__ import annotations

from typing import Any

from jupyterhub import orm
from jupyterhub.app import JupyterHub


def revoke_replaced_at_start() -> None:
    """Have the hub delete each token that came from its config and is no longer there."""
    add_tokens = JupyterHub.init_api_tokens

    async def replace_tokens(hub: Any) -> None:
        await add_tokens(hub)
        for token in hub.db.query(orm.APIToken).filter_by(note="from config").all():
            if token.service and not any(map(token.match, hub.service_tokens)):
                hub.db.delete(token)
        hub.db.commit()

    JupyterHub.init_api_tokens = replace_tokens
