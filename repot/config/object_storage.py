"""The `object_storage` block."""

from repot.config.base import Section


class ObjectStorage(Section):
    pass
