"""Lists the providers that a config can name."""

from repot.model.clouds import aws, azure, digital_ocean, gcp, kind, ovh, vultr
from repot.model.clouds.provider import Provider

PROVIDERS: dict[str, Provider] = {
    "local": kind.PROVIDER,
    "existing": Provider(block="existing", package=None, is_nebaris=True),
    "aws": aws.PROVIDER,
    "gcp": gcp.PROVIDER,
    "azure": azure.PROVIDER,
    "do": digital_ocean.PROVIDER,
    "ovh": ovh.PROVIDER,
}
PROVIDER_BLOCKS = {name: each.block for name, each in PROVIDERS.items()}
OUR_BLOCKS = tuple(each.block for each in PROVIDERS.values() if not each.is_nebaris)
PACKAGES = (vultr.PACKAGE, *(each.package for each in PROVIDERS.values() if each.package))
