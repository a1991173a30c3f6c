"""What the entry point of a plugin needs. docs/plugins.md describes one."""

from repot.config.base import Section
from repot.config.findings import Finding
from repot.config.plugin_registry import Plugin
from repot.tfstate.rows import Row

__all__ = ["Finding", "Plugin", "Row", "Section"]
