"""The `ovh` block."""

from repot.config.base import Section


class Ovh(Section):
    pass
