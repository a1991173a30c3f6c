"""Terraform's JSON and checksums, for data with Outputs in it."""

from typing import Any

import pulumi

from repot.model.encoding import digest, terraform_json

__all__ = ["checksum", "terraform_json", "terraform_json_output"]


def terraform_json_output(value: Any) -> pulumi.Output[str]:
    """Return `terraform_json` of data with Outputs in it. It is secret if one of them is."""
    return pulumi.Output.from_input(value).apply(terraform_json)


def checksum(value: Any) -> pulumi.Output[str]:
    """Return Terraform's `sha256(jsonencode(value))` of data with Outputs in it."""
    return pulumi.Output.from_input(value).apply(digest)
