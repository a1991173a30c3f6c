"""What an imported deployment keeps from Nebari, because changing it would restart or replace it.

The import records these in the lock file's `adoption.kept`. Its keys are the aliases here, which
therefore never change. Each default is what a new deployment gets.
"""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from repot.errors import RepotError
from repot.model.clouds.aws_quirks import AwsQuirks
from repot.model.clouds.gcp import GcpQuirks

ValuePath = list[str | int]
# The keys that start with one of these and a dot belong to that cloud's own model.
_CLOUD_BLOCKS = ("amazon_web_services", "google_cloud_platform")


class NebariQuirks(BaseModel):
    """The ways in which an imported deployment differs from a new one with the same config."""

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)

    checksums: dict[str, str] = {}
    """From the checksum of some saved files to the one that the running pods carry for them."""

    empty_parts: list[str] = []
    """The folders of saved files that had no file, which is not the same as never being saved."""

    lab_digest: str | None = Field(None, alias="jupyterlab.digest")
    """A hash of the settings that Nebari wrote into the saved `jupyter_server_config.py`."""

    telemetry_digest: str | None = Field(None, alias="telemetry.digest")
    """A hash of the log format that Nebari wrote into the saved telemetry file."""

    theme_defaults: dict[str, Any] = Field({}, alias="theme.jupyterhub.defaults")
    """The texts that the hub shows for the theme's keys that the config leaves out."""

    lab_settings_as_text: list[ValuePath] = Field([], alias="jupyterlab.default_settings.as_text")
    """The numbers and booleans in JupyterLab's settings that Terraform turned into text."""

    conda_settings_as_text: list[ValuePath] = Field([], alias="conda_store.extra_settings.as_text")
    """The numbers and booleans in conda-store's settings that Terraform turned into text."""

    home_size: str | None = Field(None, alias="storage.shared_filesystem.spelled")
    """The size of the home volume's claim, as Nebari rounded it."""

    conda_store_size: str | None = Field(None, alias="storage.conda_store.spelled")
    """The size of conda-store's claim, as Nebari rounded it."""

    has_null_tolerations: bool = Field(False, alias="tolerations.null_values")
    """Whether a taint with no value is tolerated with null, and not with an empty text."""

    lacks_monitoring_token: bool = Field(False, alias="jupyterhub.no_monitoring_token")
    """Whether the hub has no token for Prometheus while monitoring is off."""

    has_controller_leftovers: bool = Field(False, alias="argo_workflows.controller_leftovers")
    """Whether the workflow controller's rights and routes exist although it does not run."""

    loki_monitors_itself: bool = Field(False, alias="monitoring.loki_self_monitoring")
    """Whether Loki's chart has made objects for the Grafana Agent operator."""

    scraped_keycloak: str | None = Field(None, alias="monitoring.keycloak_service")
    """The Service at which Prometheus scrapes Keycloak, if it is not the release's."""

    ceph_disk_size: str | None = Field(None, alias="ceph.disk_size")
    """The size of Ceph's disk, which cannot shrink."""

    ceph_parameters: dict[str, Any] | None = Field(None, alias="ceph.storage_class_parameters")
    """The parameters of Ceph's storage class, which cannot be updated."""

    container_extensions: list[str] = Field([], alias="tf_extensions.adopted")
    """The names of the `tf_extensions` that Nebari made."""

    has_token_in_pod: bool = Field(False, alias="certificate.token_in_pod")
    """Whether Traefik has Cloudflare's token as a plain variable, and not from a Secret."""

    aws: AwsQuirks = Field(default_factory=AwsQuirks, alias="amazon_web_services")
    gcp: GcpQuirks = Field(default_factory=GcpQuirks, alias="google_cloud_platform")

    azure_default_pool: str = Field("general", alias="azure.default_pool")
    """The node group that is part of the AKS cluster's own resource."""

    azure_subscription: str | None = Field(None, alias="azure.subscription")
    """The subscription's ID, spelled as it is in the IDs of the resources."""

    azure_lacks_ip_ranges: bool = Field(False, alias="azure.without_ip_ranges")
    """Whether the AKS cluster has no list of authorized address ranges."""

    digital_ocean_inline_group: str | None = Field(None, alias="digital_ocean.inline_group")
    """The node group that is part of the DigitalOcean cluster's own resource."""

    kind_node_image: str | None = Field(None, alias="kind.node_image")
    """The image of the kind cluster's node."""

    kind_authority: str | None = Field(None, alias="kind.authority")
    """A hash of the certificate authority of the kind cluster that Nebari made."""

    @classmethod
    def from_lock(cls, kept: Mapping[str, Any]) -> Self:
        """Read a lock file's `adoption.kept`."""
        try:
            return cls.model_validate(kept)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise RepotError(
                f"The lock file's `adoption.kept` is damaged at `{key}`. "
                "Restore it from version control."
            ) from None

    @model_validator(mode="before")
    @classmethod
    def _group_by_cloud(cls, kept: Mapping[str, Any]) -> dict[str, Any]:
        grouped = dict(kept)
        for key, value in kept.items():
            block, _, rest = key.partition(".")
            if block in _CLOUD_BLOCKS and rest:
                grouped.setdefault(block, {})[rest] = value
        return grouped


def stored_as(**values: Any) -> dict[str, Any]:
    """Return values of the fields of `NebariQuirks` under their keys in `adoption.kept`."""
    fields = NebariQuirks.model_fields
    return {fields[name].alias or name: value for name, value in values.items()}
