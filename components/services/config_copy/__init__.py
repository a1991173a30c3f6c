"""The config's own copy in the cluster."""

from repot.components.services.config_copy.config_copy import ConfigCopy, ConfigCopyArgs

__all__ = ["ConfigCopy", "ConfigCopyArgs"]
