"""What Nebari would destroy on AWS, since it knows some resources by their position."""

import re
from dataclasses import replace

import pytest

from repot.config import load_config
from repot.migrate.per_cloud import shifted
from tests.migrate.on_aws import BLOCK, CUSTOM, EXISTING_VPC, GROUPS, ZONES, changed, state
from tests.support import REMOVED


def in_order(*names):
    return {GROUPS: {name: {"instance": "m5.large"} for name in names}}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        (in_order("general", "user", "worker", "gpu", "last"), []),
        ({ZONES: ["us-west-2b", "us-west-2a"]}, []),
        ({ZONES: REMOVED}, []),
        (
            in_order("general", "user", "new", "worker", "gpu"),
            ["group worker, .* new was inserted", "group gpu, .* new was inserted"],
        ),
        (
            in_order("general", "worker", "user", "gpu"),
            ["group user, .* reordered", "group worker, .* reordered"],
        ),
        (in_order("general", "user", "worker"), ["gpu` was removed"]),
        ({f"{GROUPS}.user.instance": "m7g.large"}, ["user.instance` is ARM"]),
        ({f"{GROUPS}.user.launch_template": {}}, ["user.launch_template` was added"]),
        ({ZONES: ["us-west-2a", "us-west-2b", "us-west-2c"]}, ["3 zones, not 2"]),
        ({f"{BLOCK}.vpc_cidr_block": "10.20.0.0/16"}, ["was 10.10.0.0/16"]),
    ],
)
def test_each_thing_that_nebari_would_destroy_is_named(config_of, changes, expected):
    assert_says(shifted(load_config(config_of(CUSTOM, changes)), state(CUSTOM)[::-1]), expected)


def test_a_group_removed_from_the_middle_takes_the_later_ones_with_it(config_of):
    groups = [old for old in state(CUSTOM) if old.type == "aws_eks_node_group"]
    others = [old for old in state(CUSTOM) if old not in groups]
    legacy = others + [replace(old, index=at) for old, at in zip(groups, (0, 1, 3, 2), strict=True)]

    found = shifted(load_config(config_of(CUSTOM, {f"{GROUPS}.gpu": REMOVED})), legacy)

    assert_says(found, ["gpu` was removed", "group worker, .* gpu was removed before it"])


def test_zones_left_out_would_lose_a_third_subnet(config_of):
    subnet = [old for old in state(CUSTOM) if old.type == "aws_subnet"][:1]
    third = changed(
        subnet, "aws_subnet", availability_zone="us-west-2c", cidr_block="10.10.128.0/18"
    )

    found = shifted(load_config(config_of(CUSTOM, {ZONES: REMOVED})), [*third, *state(CUSTOM)])

    assert_says(found, ["is left out, .* subnet in us-west-2c"])


def test_existing_subnets_in_another_order_would_lose_their_mount_targets(config_of):
    key, legacy = f"{BLOCK}.existing_subnet_ids", state(EXISTING_VPC)
    config = load_config(config_of(EXISTING_VPC))
    first, second, *rest = config.amazon_web_services.existing_subnet_ids

    swapped = load_config(config_of(EXISTING_VPC, {key: [second, first, *rest]}))
    without = load_config(config_of(EXISTING_VPC, {key: REMOVED}))

    assert shifted(config, legacy) == []
    assert_says(shifted(swapped, legacy), [f"{first} has moved", f"{second} has moved"])
    assert_says(shifted(without, legacy), ["was removed, .* replace the cluster"])


def assert_says(sentences, patterns):
    assert len(sentences) == len(patterns), sentences
    assert all(map(re.search, patterns, sentences)), sentences
