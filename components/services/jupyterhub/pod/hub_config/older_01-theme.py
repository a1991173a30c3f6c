"""The look of the hub's pages."""
# ruff: noqa: F821

import z2jh
from nebari_jupyterhub_theme import theme_extra_handlers, theme_template_paths

jupyterhub_theme = z2jh.get_config("custom.theme")

_theme_defaults = {}
if z2jh.get_config("custom.jhub-apps-enabled"):
    from jhub_apps.themes import DEFAULT_THEME as _theme_defaults

c.JupyterHub.template_vars = _theme_defaults | jupyterhub_theme
c.JupyterHub.template_vars.update(z2jh.get_config("hub.templateVars") or {})
c.JupyterHub.template_paths.extend(theme_template_paths)
c.JupyterHub.extra_handlers.extend(theme_extra_handlers)
