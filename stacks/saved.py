"""What an import saved, as components take it."""

from collections.abc import Mapping

from repot.components.kit.quantities import within_a_byte
from repot.config.quirks import EMPTY_PARTS, Part
from repot.model.images import mirrored_in_text
from repot.stacks.context import Context


def saved_part(context: Context, part: Part, otherwise: Mapping[str, str]) -> Mapping[str, str]:
    """Its texts by file name, or `otherwise` if no import found this part running."""
    prefix, images = f"{part}/", context.site.images
    texts = {
        name.removeprefix(prefix): mirrored_in_text(text, images.references.values(), images.mirror)
        for name, text in context.saved.items()
        if name.startswith(prefix)
    }
    return texts if texts or part in context.kept.get(EMPTY_PARTS, ()) else otherwise


def volume_size(context: Context, key: str, size: str) -> str:
    """Nebari turned 50G into a fraction of Gi, which can round up. No claim may shrink."""
    running: str = context.kept.get(key, size)
    return running if within_a_byte(running, size) else size
