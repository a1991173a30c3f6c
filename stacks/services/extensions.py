"""The config's `helm_extensions` and `tf_extensions`."""

from collections.abc import Sequence

import pulumi

from repot.components import ChartPin, ChartSettings, ContainerSettings, KeycloakAdmin
from repot.components.kit.renames import Rename, add_renames
from repot.components.services.extensions import ContainerExtension, HelmExtension
from repot.model.extensions import CHART_PREFIX, CONTAINER_PREFIX
from repot.model.keycloak import BASE_PATH
from repot.stacks.context import Context


def charts(context: Context) -> dict[str, ChartSettings]:
    found = {}
    for each in context.config.helm_extensions:
        _add_former_names(HelmExtension.TYPE, CHART_PREFIX, each.name, each.former_names)
        found[each.name] = ChartSettings(
            release_name=each.first_name,
            chart=ChartPin(each.repository, each.chart, each.version),
            overrides=each.overrides,
        )
    return found


def containers(context: Context) -> dict[str, ContainerSettings]:
    found = {}
    for each in context.config.tf_extensions:
        _add_former_names(ContainerExtension.TYPE, CONTAINER_PREFIX, each.name, each.former_names)
        is_adopted = each.first_name in context.quirks.container_extensions
        found[each.name] = ContainerSettings(
            name=each.first_name,
            image=each.image,
            slug=each.urlslug,
            is_private=each.private,
            has_client=each.oauth2client,
            has_signing_key=each.jwt,
            admin=_admin(context, is_adopted) if each.keycloakadmin else None,
            mounts_config=each.nebariconfigyaml,
            variables=[(it.name, pulumi.Output.secret(it.value)) for it in each.envs or ()],
        )
    return found


def _add_former_names(type_: str, prefix: str, name: str, former_names: Sequence[str]) -> None:
    add_renames(
        Rename(type=type_, name=prefix + name, was=pulumi.Alias(name=prefix + former))
        for former in former_names
    )


def _admin(context: Context, is_adopted: bool) -> KeycloakAdmin:
    """Return an extension's way into Keycloak.

    Nebari gives Keycloak 15's Service on every release.
    """
    site = context.site
    is_newer = site.release.keycloak_major >= 26 and not (
        is_adopted and context.has_nebaris_keycloak
    )
    service, port = (site.release.keycloak_service, 80) if is_newer else ("keycloak-headless", 8080)
    return KeycloakAdmin(
        url=f"http://{service}.{site.namespace}:{port}{BASE_PATH}/",
        password=context.identity.bot_password,
    )
