"""What a deployment on AWS keeps from Nebari. Each default is what a new deployment gets."""

import hashlib
import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

_PREFIX = "amazon_web_services."


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ImportedTemplate(_Frozen):
    """The launch template of a node group that Nebari made."""

    name: str
    # The user data, with $command, $authority and $endpoint in place of those, and a digest of
    # the settings that it was made from. Both are empty if it was not laid out as Nebari's is.
    layout: str = ""
    settings: str = ""


class ImportedGroup(_Frozen):
    """The settings with which Nebari made a node group."""

    ami_type: str
    instance_types: list[str]
    spot: bool = False
    single_subnet: bool = False
    taints: list[str] = Field(default_factory=list)  # Each as key=value:Effect, sorted.
    launch_template: ImportedTemplate | None = None


class ImportedDevicePlugin(_Frozen):
    """Where the NVIDIA device plugin that Nebari made runs."""

    groups: list[str]
    tolerated: list[str]  # Taints' keys.


class AwsQuirks(_Frozen):
    """What a deployment on AWS keeps from Nebari."""

    kubernetes_version: str | None = None  # At the import.
    zones: list[str] = Field(default_factory=list)  # In the order of their subnets' ranges.
    described_rules: bool = True  # The security group's.
    autoscaling_policy_name: str | None = None  # Nebari's ends in a timestamp.
    # Unless it uses a role of its own, the EBS driver borrows its node's.
    ebs_role: Literal["used", "unused", "absent"] = "used"
    default_storage_class: bool = True
    # The permissions boundary that the other roles had, and that pods' roles lacked.
    boundary_without_pods: str | None = None
    node_groups: dict[str, ImportedGroup] = Field(default_factory=dict)
    device_plugin: ImportedDevicePlugin | None = None

    def for_lock(self) -> dict[str, Any]:
        return {
            _PREFIX + key: value for key, value in self.model_dump(exclude_defaults=True).items()
        }


def settings_digest(template_name: str, command: str | None, ami_id: str | None) -> str:
    """Return a salted, slow hash. The command may hold a password, and the lock is committed."""
    settings = json.dumps([command, ami_id]).encode()
    return hashlib.pbkdf2_hmac("sha256", settings, template_name.encode(), 100_000).hex()
