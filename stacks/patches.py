"""Applies the config's `patches` to the resources of one stack."""

import difflib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pulumi

from repot.components.kit.patches import patched_inputs
from repot.components.kit.renames import labels_of
from repot.config import Config
from repot.errors import RepotError
from repot.model.patches import Overlay, PatchError, patched_paths
from repot.model.pulumi_internals import register_transformation
from repot.stacks.warnings import warn


def patches_for(config: Config, stage: str) -> Mapping[str, Overlay]:
    return config.patches.get(stage, {})


@contextmanager
def apply_patches(config: Config, stage: str) -> Iterator[None]:
    """Patch what is declared within the block, and then refuse each entry that found nothing."""
    patches = patches_for(config, stage)
    names: Counter[str] = Counter()

    def transform(
        declared: pulumi.ResourceTransformationArgs,
    ) -> pulumi.ResourceTransformationResult | None:
        if not isinstance(declared.resource, pulumi.CustomResource):
            return None
        labels = labels_of(declared.opts.parent, declared.type_, declared.name)
        given = [label for label in labels if label in patches]
        names.update({labels[0], *given})
        if not given:
            return None
        name = given[0]
        if len(given) > 1:
            raise PatchError(
                (stage, given[1]), f"is a former name of {name}; merge the two entries"
            )
        if isinstance(declared.resource, pulumi.ProviderResource):
            cause = "cannot be applied: a provider says which cluster and account are changed"
            raise PatchError((stage, name), cause)
        inputs = patched_inputs(declared, patches[name], (stage, name))
        _warn_of_ignored(f"{stage}.{name}", patches[name], declared.opts)
        return pulumi.ResourceTransformationResult(inputs, declared.opts)

    if patches:
        register_transformation(transform)
    yield
    if problems := [_unmatched(stage, name, names) for name in patches if names[name] != 1]:
        raise RepotError("\n".join(problems))


def _unmatched(stage: str, name: str, names: Counter[str]) -> str:
    entry = f"`{stage}.{name}` in `patches`"
    if names[name]:
        return f"{entry} matches {names[name]} resources, and so cannot be applied."
    meant = difflib.get_close_matches(name, names, n=1, cutoff=0)
    advice = f"The nearest is {meant[0]}." if meant else "This stack has none."
    return f"{entry} matches no resource. {advice}"


def _warn_of_ignored(entry: str, overlay: Overlay, opts: pulumi.ResourceOptions) -> None:
    changed = [".".join(path) + "." for path in patched_paths(overlay)]
    for ignored in opts.ignore_changes or ():
        if any(path.startswith(f"{ignored}.") for path in changed):
            warn(f"`{entry}.{ignored}` in `patches` has an effect only when the resource is made.")
