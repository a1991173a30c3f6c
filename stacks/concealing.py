"""Keeps the config's secrets secret, whichever key they were given for and wherever they go."""

from collections.abc import Collection
from typing import Any

import pulumi

from repot.config import Config


def traced_secrets(config: Config) -> frozenset[str]:
    # Root's password is marked where it is used. A weak one would match half of all inputs.
    return config.secret_texts(apart_from=("security", "keycloak", "initial_root_password"))


def conceal(texts: Collection[str]) -> None:
    """From here on, any input that contains one of the texts is marked secret."""

    def transform(
        declared: pulumi.ResourceTransformationArgs,
    ) -> pulumi.ResourceTransformationResult:
        props = concealed(dict(declared.props), texts)
        return pulumi.ResourceTransformationResult(props, declared.opts)

    if texts:
        pulumi.runtime.register_stack_transformation(transform)


def concealed(value: Any, texts: Collection[str]) -> Any:
    if isinstance(value, pulumi.Output):
        return value.apply(lambda known: concealed(known, texts))
    if isinstance(value, dict):
        return {key: concealed(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [concealed(item, texts) for item in value]
    if isinstance(value, str) and any(text in value for text in texts):
        return pulumi.Output.secret(value)
    return value
