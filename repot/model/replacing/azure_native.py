"""From the provider's `gen/replacement.go`. Each part of a resource's ID replaces it too."""

from repot.model.azure import CLUSTER, POOL, REGISTRY, RESOURCE_GROUP

_NETWORK = (
    "dnsServiceIP",
    "networkDataplane",
    "networkMode",
    "networkPlugin",
    "networkPluginMode",
    "networkPolicy",
    "outboundType",
    "podCidr",
    "serviceCidr",
    "serviceCidrs",
)

REPLACED_BY: dict[str, tuple[str, ...]] = {
    RESOURCE_GROUP: ("resourceGroupName", "location"),
    REGISTRY: ("resourceGroupName", "registryName", "location"),
    CLUSTER: (
        "resourceGroupName",
        "resourceName",
        "diskEncryptionSetID",
        "dnsPrefix",
        "fqdnSubdomain",
        "linuxProfile",
        "location",
        "nodeResourceGroup",
        "windowsProfile",
        *(f"networkProfile.{each}" for each in _NETWORK),
    ),
    POOL: (
        "resourceGroupName",
        "resourceName",
        "agentPoolName",
        "gpuInstanceProfile",
        "networkProfile.nodePublicIPTags",
        "vmSize",
    ),
}
