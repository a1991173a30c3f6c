"""A Helm release."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit.component import Component
from repot.components.kit.encoding import terraform_json_output
from repot.components.kit.secrets import secret_leaves
from repot.components.kit.site import Site
from repot.model.chart_images import mirror_values
from repot.model.outputs import WARNING_PREFIX
from repot.model.patches import patched
from repot.model.releases import ChartPin
from repot.model.values import Values, merge_values

# With one of these patched, the values no longer tell which claims a release has.
_CHANGE_THE_MANIFEST = ("chart", "version", "postrender", "valueYamlFiles", "reuseValues")


@dataclass(frozen=True, kw_only=True)
class ChartClaims:
    """The volume claims that a chart makes, or whatever else in it holds data."""

    holds: str
    """What the data is, in the words that a refusal shows."""
    shaped_by: Sequence[str]
    """The dotted paths of the values that can drop or rename a claim, so that a bare `pulumi up`
    refuses a change to one. Never add a path later: what they select is in state, so it would
    replace every release that sets that value."""


@dataclass(frozen=True, kw_only=True)
class ChartArgs:
    """The arguments of `Chart`."""

    site: Site
    """Where the release is installed."""
    chart: str | ChartPin
    """A key of the software release's charts, or a chart from elsewhere."""
    release_name: str
    """The name of the Helm release."""
    values: Values
    """The chart's values."""
    overrides: Values = field(default_factory=dict)
    """The operator's own values. They go over `values`, and count as secret."""
    enforced: Values = field(default_factory=dict)
    """Values that go over the overrides in turn, such as generated passwords."""
    merged: Sequence[str] = ()
    """The dotted paths at which `enforced` includes the override."""
    claims: ChartClaims | None = None
    """The data that the release holds. With any, it is protected."""
    creates_namespace: bool = False
    """Whether Helm makes the namespace."""


class Chart(Component):
    """One pinned chart, installed with Helm's own release records."""

    release: k8s.helm.v3.Release
    """The Helm release."""
    release_name: pulumi.Output[str]
    """The release's name. Whatever uses it is deployed after the release."""

    def __init__(
        self, name: str, args: ChartArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Chart", name, opts)
        pin = args.site.release.charts[args.chart] if isinstance(args.chart, str) else args.chart
        _warn_of_idle_overrides(args)
        args = _mirrored(args, pin)
        in_registry = pin.repository.startswith("oci://")
        self.release = k8s.helm.v3.Release(
            name,
            name=args.release_name,
            namespace=args.site.namespace,
            chart=f"{pin.repository.rstrip('/')}/{pin.name}" if in_registry else pin.name,
            repository_opts=None if in_registry else {"repo": pin.repository},
            version=pin.version,
            create_namespace=args.creates_namespace or None,
            values=merge_values(args.values, secret_leaves(args.overrides), args.enforced),
            allow_null_values=True,  # A null or an empty list unsets a default.
            opts=self._release_options(name, args),
        )
        self.release_name = cast(pulumi.Output[str], self.release.name)
        self.register_outputs({"release_name": self.release_name})

    def _release_options(self, name: str, args: ChartArgs) -> pulumi.ResourceOptions:
        if args.claims is None:
            return self.child(delete_before_replace=True)
        # A preview of a Helm upgrade cannot show that a claim goes. As a replacement of a
        # protected resource, such a change is refused by the guard and by a bare `pulumi up`.
        values = merge_values(args.values, args.overrides, args.enforced)
        entry = self.patch_key(args.site.patches, "kubernetes:helm.sh/v3:Release", name)
        patch = args.site.patches.get(entry, {})
        values = patched(values, patch.get("values", {}), (entry, "values"))
        shape = dict(found for path in args.claims.shaped_by for found in _look_up(values, path))
        shape |= {f"/{key}": patch[key] for key in _CHANGE_THE_MANIFEST if key in patch}
        return self.child(
            data=args.claims.holds,
            replacement_trigger=terraform_json_output(shape),
            delete_before_replace=True,
        )


def _warn_of_idle_overrides(args: ChartArgs) -> None:
    for path in _overwritten(args.overrides, args.enforced):
        if path not in args.merged:
            pulumi.log.warn(
                f"{WARNING_PREFIX}The override `{path}` of the Helm release {args.release_name} "
                "has no effect, as the platform sets that itself. Remove it."
            )


def _overwritten(overrides: Values, enforced: Values) -> Iterator[str]:
    """Yield the dotted path of each override that an enforced value replaces."""
    for key in sorted(overrides.keys() & enforced.keys()):
        given, fixed = overrides[key], enforced[key]
        if isinstance(given, Mapping) and isinstance(fixed, Mapping):
            yield from (f"{key}.{path}" for path in _overwritten(given, fixed))
        elif given != fixed:
            yield key


def _mirrored(args: ChartArgs, pin: ChartPin) -> ChartArgs:
    images = args.site.images
    given = merge_values(args.values, args.overrides, args.enforced)
    own = mirror_values(pin.name, pin.version, given, images.mirror)
    if not own:  # In another chart, an `image` key may hold only a part of a name.
        return args
    overrides = images.within(args.overrides)
    return replace(args, overrides=overrides, enforced=merge_values(args.enforced, own))


def _look_up(values: Any, path: str) -> list[tuple[str, Any]]:
    """Return the path with its value, which may be null, or nothing if it is not set."""
    for key in path.split("."):
        if not isinstance(values, Mapping) or key not in values:
            return []
        values = values[key]
    return [(path, values)]
