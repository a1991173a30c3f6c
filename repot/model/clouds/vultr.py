"""What the driver and the program both know of Vultr, which has only object storage."""

from repot.model.buckets import SUBSCRIPTION
from repot.model.clouds.provider import PulumiPackage

PACKAGE = PulumiPackage(
    name="vultr",
    data_kinds={SUBSCRIPTION: "object storage subscription"},
    # From `ForceNew` in the Terraform provider's `resource_vultr_object_storage.go`.
    replaced_by={SUBSCRIPTION: ("clusterId", "tierId")},
)
