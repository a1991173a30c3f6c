"""Secrets that are drawn once, and users' values that count as secret."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_random as random

from repot.components.kit.component import Component


@dataclass(frozen=True, kw_only=True)
class GeneratedSecretArgs:
    """The arguments of `GeneratedSecret`."""

    holds: str
    """What the secret is, in the words that a refusal shows."""
    length: int = 32
    """The number of letters and digits."""


class GeneratedSecret(Component):
    """A random text that exists only in state, and so must never be generated again."""

    value: pulumi.Output[str]
    """The secret."""

    def __init__(
        self, name: str, args: GeneratedSecretArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:GeneratedSecret", name, opts)
        self.value = random.RandomPassword(
            name, length=args.length, special=False, opts=self.child(data=args.holds)
        ).result
        self.register_outputs({})


def generate(owner: Component, part: str, holds: str, length: int = 32) -> pulumi.Output[str]:
    """Declare a `GeneratedSecret` as a child of `owner`, and return its value."""
    args = GeneratedSecretArgs(holds=holds, length=length)
    return GeneratedSecret(owner.part(part), args, owner.child()).value


def secret_leaves(value: Any) -> Any:
    """Return free-form data with each leaf secret, so that plans show its paths and no more."""
    if isinstance(value, Mapping):
        return {key: secret_leaves(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [secret_leaves(item) for item in value]
    return None if value is None else pulumi.Output.secret(value)
