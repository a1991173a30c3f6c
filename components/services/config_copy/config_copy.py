"""A Secret with the resolved config, for extensions and scripts inside the cluster."""

import io
from dataclasses import dataclass

import pulumi
from ruamel.yaml import YAML

from repot.components.kit import Component, Site, Values, merge_values, secret


@dataclass(frozen=True, kw_only=True)
class ConfigCopyArgs:
    """The arguments of `ConfigCopy`."""

    site: Site
    settings: Values  # Plain data, with secrets in clear.
    # Stands in for `initial_root_password`, so that taking that key out changes nothing.
    root_password: pulumi.Input[str]


class ConfigCopy(Component):
    """A Secret that holds the resolved config."""

    def __init__(
        self, name: str, args: ConfigCopyArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:ConfigCopy", name, opts)

        def text(password: str) -> str:
            root = {"security": {"keycloak": {"initial_root_password": password}}}
            return _yaml(merge_values(args.settings, root))

        texts = {"nebari-config.yaml": pulumi.Output.secret(args.root_password).apply(text)}
        self.secret_name = secret(self, "yaml", args.site, "nebari-config-yaml", texts).name
        self.register_outputs({})


def _yaml(settings: Values) -> str:
    """Return YAML with sorted keys, and the same bytes with or without the C emitter."""
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.width = 2**30  # Folding can damage a text with backslashes.
    # Readers may use PyYAML, to which an unquoted `on` or `no` is a boolean.
    writer.version = (1, 1)
    stream = io.StringIO()
    writer.dump(settings, stream)
    return stream.getvalue()
