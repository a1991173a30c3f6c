"""Keeps the config's secrets secret, whichever key they were given for and wherever they go."""

from collections.abc import Collection
from typing import Any

import pulumi

from repot.config import Config
from repot.config.keys import KeyPath
from repot.config.masking import is_variable, map_values
from repot.model.pulumi_internals import register_transformation
from repot.redaction import contains


def traced_secrets(config: Config) -> frozenset[str]:
    # Root's password is marked where it is used. A weak one would match half of all inputs.
    return config.secret_texts(apart_from=("security", "keycloak", "initial_root_password"))


def with_secret_variables(profiles: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the profiles of users' servers, with their environment variables marked secret."""

    def marked(path: KeyPath, value: Any) -> Any:
        return pulumi.Output.secret(value) if is_variable(path) and value is not None else value

    return list(map_values(profiles, marked, ("profiles", "jupyterlab")))


def conceal(texts: Collection[str]) -> None:
    """Mark as secret, from here on, any input that contains one of the texts."""

    def transform(
        declared: pulumi.ResourceTransformationArgs,
    ) -> pulumi.ResourceTransformationResult:
        props = concealed(dict(declared.props), texts)
        return pulumi.ResourceTransformationResult(props, declared.opts)

    if texts:
        register_transformation(transform)


def concealed(value: Any, texts: Collection[str]) -> Any:
    if isinstance(value, pulumi.Output):
        return value.apply(lambda known: concealed(known, texts))
    if isinstance(value, dict):
        return {key: concealed(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [concealed(item, texts) for item in value]
    if isinstance(value, str) and contains(value, texts):
        return pulumi.Output.secret(value)
    return value
