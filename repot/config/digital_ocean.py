"""The `digital_ocean` block."""

from repot.config.base import Section


class DigitalOcean(Section):
    pass
