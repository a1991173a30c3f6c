"""The fields of an account. Without this, Keycloak 26 demands names and drops other attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
import pulumi_keycloak as keycloak

from repot.components.kit import Component

_LENGTH = {"max": "255"}
_PERSON_NAME = {"length": _LENGTH, "person-name-prohibited-characters": {}}
_USER_NAME = {
    "length": {"min": "3", **_LENGTH},
    "up-username-not-idn-homograph": {},
    "username-prohibited-characters": {},
}


def declare_user_profile(realm: Component, realm_id: pulumi.Input[str]) -> None:
    keycloak.RealmUserProfile(
        realm.part("profile"),
        realm_id=realm_id,
        unmanaged_attribute_policy="ADMIN_EDIT",  # Such attributes grant JupyterLab profiles.
        attributes=[
            _attribute("username", _USER_NAME),
            _attribute("email", {"length": _LENGTH, "email": {}}, required_for=["user"]),
            _attribute("firstName", _PERSON_NAME),
            _attribute("lastName", _PERSON_NAME),
        ],
        groups=[
            {
                "name": "user-metadata",
                "display_header": "User metadata",
                "display_description": "Attributes, which refer to user metadata",
            }
        ],
        # Fields that an administrator adds in the console stay.
        opts=realm.child(ignore_changes=["attributes", "groups"]),
    )


def _attribute(
    name: str,
    validators: Mapping[str, Mapping[str, str]],
    required_for: Sequence[str] | None = None,
) -> Any:
    return {
        "name": name,
        "display_name": f"${{{name}}}",
        "permissions": {"views": ["admin", "user"], "edits": ["admin", "user"]},
        "validators": [
            {"name": check, **({"config": config} if config else {})}
            for check, config in validators.items()
        ],
        **({"required_for_roles": required_for} if required_for else {}),
    }
