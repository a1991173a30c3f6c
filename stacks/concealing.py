"""Keeps the config's secrets secret, whichever key they were given for and wherever they go."""

from collections.abc import Collection
from typing import Any

import pulumi


def conceal(texts: Collection[str]) -> None:
    """From here on, any input that contains one of the texts is marked secret."""

    def marked(value: Any) -> Any:
        if isinstance(value, pulumi.Output):
            return value.apply(marked)
        if isinstance(value, dict):
            return {key: marked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [marked(item) for item in value]
        if isinstance(value, str) and any(text in value for text in texts):
            return pulumi.Output.secret(value)
        return value

    def transform(
        declared: pulumi.ResourceTransformationArgs,
    ) -> pulumi.ResourceTransformationResult:
        return pulumi.ResourceTransformationResult(marked(dict(declared.props)), declared.opts)

    if texts:
        pulumi.runtime.register_stack_transformation(transform)
