"""What an import saved, as components take it."""

from collections.abc import Mapping

from repot.components.kit.quantities import within_a_byte
from repot.config.quirks import Part
from repot.model.images import mirrored_in_text
from repot.stacks.context import Context


def saved_part(context: Context, part: Part, otherwise: Mapping[str, str]) -> Mapping[str, str]:
    """Return a saved folder's texts by file name, or `otherwise` if no import saved it."""
    prefix, images = f"{part}/", context.site.images
    texts = {
        name.removeprefix(prefix): mirrored_in_text(text, images.references.values(), images.mirror)
        for name, text in context.saved.items()
        if name.startswith(prefix)
    }
    return texts if texts or part in context.quirks.empty_parts else otherwise


def volume_size(size: str, running: str | None) -> str:
    """Return the running claim's size if it only spells `size` otherwise, since none may shrink.

    Nebari turned 50G into a fraction of Gi, which can round up.
    """
    return running if running and within_a_byte(running, size) else size
