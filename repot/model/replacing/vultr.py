"""From the `ForceNew` fields in the Terraform provider's `resource_vultr_object_storage.go`."""

REPLACED_BY: dict[str, tuple[str, ...]] = {
    "vultr:index/objectStorage:ObjectStorage": ("clusterId", "tierId"),
}
