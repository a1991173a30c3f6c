"""What a deployment on AWS keeps from Nebari. Each default is what a new deployment gets."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from repot.errors import RepotError

_PREFIX = "amazon_web_services."


class _Kept(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class KeptTemplate(_Kept):
    name: str
    # The user data, with $command, $authority and $endpoint in place of those, and a digest of
    # the settings that it was made from. Both are empty if it was not laid out as Nebari's is.
    layout: str = ""
    settings: str = ""


class KeptGroup(_Kept):
    ami_type: str
    instance_types: list[str]
    spot: bool = False
    single_subnet: bool = False
    taints: list[str] = Field(default_factory=list)  # Each as key=value:Effect, sorted.
    launch_template: KeptTemplate | None = None


class KeptDevicePlugin(_Kept):
    groups: list[str]
    tolerated: list[str]  # Taints' keys.


class Kept(_Kept):
    kubernetes_version: str | None = None  # At the import.
    zones: list[str] = Field(default_factory=list)  # In the order of their subnets' ranges.
    described_rules: bool = True  # The security group's.
    autoscaling_policy_name: str | None = None
    ebs_role: Literal["used", "unused", "absent"] = "used"
    default_storage_class: bool = True
    # The permissions boundary that the other roles had, and that pods' roles lacked.
    boundary_without_pods: str | None = None
    node_groups: dict[str, KeptGroup] = Field(default_factory=dict)
    device_plugin: KeptDevicePlugin | None = None

    @classmethod
    def from_lock(cls, kept: Mapping[str, Any]) -> Self:
        own = {key.removeprefix(_PREFIX): kept[key] for key in kept if key.startswith(_PREFIX)}
        try:
            return cls.model_validate(own)
        except ValidationError as error:
            key = _PREFIX + ".".join(map(str, error.errors()[0]["loc"]))
            raise RepotError(
                f"The lock file's `adoption.kept` is damaged at `{key}`. "
                "Restore it from version control."
            ) from None

    def for_lock(self) -> dict[str, Any]:
        return {
            _PREFIX + key: value for key, value in self.model_dump(exclude_defaults=True).items()
        }


def settings_digest(template_name: str, command: str | None, ami_id: str | None) -> str:
    """Salted and slow, because the command may hold a password and the lock is committed."""
    settings = json.dumps([command, ami_id]).encode()
    return hashlib.pbkdf2_hmac("sha256", settings, template_name.encode(), 100_000).hex()
