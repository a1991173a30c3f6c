"""A Helm chart of the operator's choice, in the platform's namespace."""

from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Chart, ChartArgs, ChartPin, Component, Site, Values
from repot.components.kit.component import protected
from repot.model.data import HELM_EXTENSION


@dataclass(frozen=True, kw_only=True)
class ChartSettings:
    """A Helm chart of your own choice, to install in the platform's namespace."""

    release_name: str
    """The name of the Helm release."""

    chart: ChartPin
    """The chart and its version."""

    overrides: Values = field(default_factory=dict)
    """The chart's values. They count as secret."""


@dataclass(frozen=True, kw_only=True)
class HelmExtensionArgs(ChartSettings):
    """The arguments of `HelmExtension`."""

    site: Site


class HelmExtension(Component):
    """A protected release. The driver lifts that if the live manifest shows no data."""

    TYPE = HELM_EXTENSION

    def __init__(
        self, name: str, args: HelmExtensionArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__(self.TYPE, name, opts)
        chart = ChartArgs(
            site=args.site,
            chart=args.chart,
            release_name=args.release_name,
            values={},
            overrides=args.overrides,
        )
        Chart(name, chart, self.child(transformations=[_protect] if args.site.hardened else []))
        self.register_outputs({})


def _protect(
    declared: pulumi.ResourceTransformationArgs,
) -> pulumi.ResourceTransformationResult | None:
    """Protect the release and not its component, whose protection the driver would never lift."""
    return protected(declared) if isinstance(declared.resource, pulumi.CustomResource) else None
