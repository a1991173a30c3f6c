"""A protected volume, with none of repot's config, driver or stacks."""

import pulumi

from repot.components.kit import RELEASES, DataVolume, DataVolumeArgs, Images, Placement, Site

release = RELEASES["2026.3"]
site = Site(
    namespace="default",
    general=Placement("kubernetes.io/os", "linux"),
    release=release,
    images=Images(release.images),
)
args = DataVolumeArgs(site=site, claim_name="results", size="10Gi", holds="our results")
volume = DataVolume("results", args)
pulumi.export("claim", volume.claim_name)
