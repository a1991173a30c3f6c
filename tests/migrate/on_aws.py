"""The recordings of Nebari's cluster stage on AWS."""

from dataclasses import replace
from functools import cache

from tests import recorded
from tests.migrate.states import read_states

TEMPLATED = "aws-2024.9.1-launch-template"
CUSTOM = "aws-2025.10.1-custom"
EXISTING_VPC = "aws-2025.10.1-existing-vpc"
NEWEST = "aws-2026.3.1rc2-defaults"
WHOLE = "aws-2025.10.1-whole"
RECORDINGS = ("aws-2024.7.1-defaults", TEMPLATED, CUSTOM, EXISTING_VPC, WHOLE, NEWEST)
BLOCK = "amazon_web_services"
GROUPS = f"{BLOCK}.node_groups"
ZONES = f"{BLOCK}.availability_zones"
VERSION = f"{BLOCK}.kubernetes_version"


@cache
def state(name):
    return read_states([recorded.files(name)["02-infrastructure.tfstate"]])


def changed(legacy, type_, **attributes):
    return [
        replace(old, attributes=old.attributes | attributes) if old.type == type_ else old
        for old in legacy
    ]
