"""Lists the clouds, and finds the code for one by its provider or its Pulumi package."""

from __future__ import annotations

from typing import TYPE_CHECKING

from repot.clouds import aws, azure, do, existing, gcp, local, ovh
from repot.clouds.base import Cloud, CloudPackage
from repot.clouds.vultr import import_rules as vultr_rules
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds.registry import PROVIDERS
from repot.model.limits import Limit
from repot.model.properties import UNKNOWN, Properties, package_of

if TYPE_CHECKING:
    from repot.clients.discovery import Search

# By the config's `provider`.
CLOUDS: dict[str, CloudPackage] = {
    "aws": aws.PACKAGE,
    "azure": azure.PACKAGE,
    "do": do.PACKAGE,
    "existing": existing.PACKAGE,
    "gcp": gcp.PACKAGE,
    "local": local.PACKAGE,
    "ovh": ovh.PACKAGE,
}
# A resource of any cloud can occur in any deployment, as an S3 bucket does.
_BY_PULUMI_PACKAGE = {it.package.name: name for name, it in PROVIDERS.items() if it.package}
IMPORT_RULES = (vultr_rules.IMPORT_RULES, *(cloud.import_rules for cloud in CLOUDS.values()))


def load_cloud(provider: str) -> Cloud:
    """Load a cloud's SDK, and return the driver's calls to it."""
    try:
        return CLOUDS[provider].load()
    except ModuleNotFoundError as error:
        raise RepotError(
            f"Provider {provider} needs the package {error.name}. "
            f"Install repot with its extra [{provider}]."
        ) from None


def search_for(package: str, config: Config, provider: Properties) -> Search:
    """Return the search for a Pulumi package's live resources, given its provider's settings."""
    from repot.clients import keycloak_discovery
    from repot.clients.kubernetes import discovery as kubernetes_discovery
    from repot.clouds.vultr import discovery as vultr_discovery

    if package == "kubernetes":
        return kubernetes_discovery.Search(config, provider)
    if package == "keycloak":
        return keycloak_discovery.Search(config, provider)
    if package == "vultr":
        return vultr_discovery.Search(config, provider)
    if package not in _BY_PULUMI_PACKAGE:
        raise RepotError(f"repot cannot look for resources of the Pulumi package {package}.")
    return load_cloud(_BY_PULUMI_PACKAGE[package]).search(config, provider)


def broken_limits(type_: str, inputs: Properties) -> list[Limit]:
    """Return the limits that a resource's inputs break. Unknown values break none."""
    from repot.clients.kubernetes import limits as kubernetes_limits

    package = package_of(type_)
    if package == "kubernetes":
        limits = list(kubernetes_limits.limits_of(type_, inputs))
    elif (name := _BY_PULUMI_PACKAGE.get(package)) and (limits_of := CLOUDS[name].limits_of):
        limits = list(limits_of(type_, inputs))
    else:
        limits = []
    return [it for it in limits if it.value not in (None, UNKNOWN) and not it.allows(it.value)]
