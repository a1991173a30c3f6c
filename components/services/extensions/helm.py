"""A Helm chart of the operator's choice, in the platform's namespace."""

from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Chart, ChartArgs, ChartPin, Component, Site, Values


@dataclass(frozen=True, kw_only=True)
class HelmExtensionArgs:
    site: Site
    release_name: str
    chart: ChartPin
    overrides: Values = field(default_factory=dict)


class HelmExtension(Component):
    """Only its live manifest tells whether it holds data, so only the driver guards it."""

    TYPE = "repot:extensions:HelmExtension"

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
        Chart(name, chart, self.child())
        self.register_outputs({})
