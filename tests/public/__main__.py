"""Pins what is new in the public surface. It never removes a line."""

from tests.public.surface import PINNED, pinned, surface

PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())))
