"""Joins the rules in `access` and `clusters` to Dask Gateway's server."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import aiohttp
from aiohttp import web
from dask_gateway_server import options
from dask_gateway_server.auth import JupyterHubAuthenticator

from . import access
from .clusters import cluster_settings

_TIMEOUT_SECONDS = 30


class RoleAuthenticator(JupyterHubAuthenticator):  # type: ignore[misc]
    """Admits the holder of a hub token who also has a Dask role."""

    async def authenticate(self, request: Any) -> Any:
        user = await super().authenticate(request)
        async with self.session.get(
            access.hub_user_url(self.jupyterhub_api_url, user.name),
            headers={"Authorization": f"token {self.jupyterhub_api_token}"},
            ssl=self.ssl_context,
        ) as answer:
            if answer.status >= 400 and answer.status != 404:  # A hub service is no user.
                raise web.HTTPBadGateway(reason=f"JupyterHub answered {answer.status}")
            member = access.membership(await answer.json())
        if member is None:
            # 500 is what users' scripts have always seen, and the client shows its reason.
            raise web.HTTPInternalServerError(
                reason="Dask Gateway needs the role dask_gateway_developer or dask_gateway_admin"
            )
        user.admin, user.groups = member.admin, set(member.groups)
        return user


async def admit_owner(request: Any) -> Any:
    """Tell Traefik whether the signed-in user owns the cluster whose dashboard they ask for."""
    name = access.dashboard_cluster(request.headers.get("X-Forwarded-Uri", ""))
    cluster = await request.app["backend"].get_cluster(name)
    if cluster is None or cluster.username != request.headers.get("X-Forwarded-User"):
        return web.Response(status=403, text="Only a cluster's owner can open its dashboard.")
    return web.Response()


async def cluster_options(settings: Mapping[str, Any], user: Any) -> Any:
    """The form that a user fills in. Each list starts on its first entry."""
    environments = await _dask_environments(settings)
    choices = access.environment_choices(settings, environments, user.name, user.groups)
    lists = (
        ("conda_environment", "Environment", choices),
        ("profile", "Cluster Profile", settings.get("profile-order") or list(settings["profiles"])),
    )
    return options.Options(
        *(options.Select(name, entries, label=label) for name, label, entries in lists if entries),
        options.Mapping("environment_vars", {}, label="Environment Variables"),
        handler=lambda chosen, user: cluster_settings(settings, user.name, chosen),
    )


async def _dask_environments(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    async with aiohttp.ClientSession(
        headers={"Authorization": f"Bearer {settings['conda-store-api-token']}"},
        timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS),
        raise_for_status=True,
    ) as session:

        async def fetch(url: str) -> Any:
            async with session.get(url) as answer:
                return await answer.json()

        return await access.dask_environments(settings, fetch)
