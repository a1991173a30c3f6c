"""The one table of providers. Whatever else is a cloud's own is in modules with its name."""

from dataclasses import dataclass

from repot.model import aws, azure, digital_ocean, gcp
from repot.model.nodes import GROUP_LABEL


@dataclass(frozen=True)
class Project:
    """How a cloud's projects are named."""

    variable: str  # The one that names it.
    example: str  # A valid ID.


@dataclass(frozen=True, kw_only=True)
class Provider:
    """What the config knows of one provider."""

    block: str  # Its key in the config.
    default_region: str | None = None
    project: Project | None = None  # If the cloud has projects.
    # Node labels whose value is the group's name. The platform's own pods select on the first.
    group_labels: tuple[str, ...] = (GROUP_LABEL,)
    spot_taint: str | None = None  # The key of the taint that the cloud puts on spot nodes.
    is_nebaris: bool = False  # Whether any Nebari release had it.


PROVIDERS = {
    "local": Provider(block="local", is_nebaris=True),
    "existing": Provider(block="existing", is_nebaris=True),
    "aws": Provider(
        block="amazon_web_services",
        default_region="us-east-1",
        group_labels=("dedicated", aws.GROUP_LABEL),
        is_nebaris=True,
    ),
    "gcp": Provider(
        block="google_cloud_platform",
        default_region="us-central1",
        project=Project("PROJECT_ID", "example-project"),
        group_labels=(gcp.POOL_LABEL,),
        is_nebaris=True,
    ),
    "azure": Provider(
        block="azure",
        default_region="Central US",
        group_labels=(azure.GROUP_LABEL, "agentpool", "kubernetes.azure.com/agentpool"),
        spot_taint=azure.SPOT_LABEL,
        is_nebaris=True,
    ),
    "do": Provider(
        block="digital_ocean",
        default_region="nyc3",
        group_labels=(digital_ocean.POOL_LABEL, GROUP_LABEL),
        is_nebaris=True,
    ),
    "ovh": Provider(
        block="ovh", default_region="GRA11", project=Project("OVH_CLOUD_PROJECT_SERVICE", "0" * 32)
    ),
}
PROVIDER_BLOCKS = {name: each.block for name, each in PROVIDERS.items()}
OUR_BLOCKS = tuple(each.block for each in PROVIDERS.values() if not each.is_nebaris)
