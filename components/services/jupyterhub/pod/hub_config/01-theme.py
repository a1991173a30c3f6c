"""The look of the hub's pages. An operator's own templates and variables come first."""
# ruff: noqa: F821

import z2jh

jupyterhub_theme = z2jh.get_config("custom.theme")

c.JupyterHub.template_vars = jupyterhub_theme | (z2jh.get_config("hub.templateVars") or {})
c.JupyterHub.template_paths.append(z2jh.get_config("custom.templates"))
