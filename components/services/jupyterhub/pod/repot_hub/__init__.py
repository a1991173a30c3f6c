"""The hub's own code. It is mounted beside jupyterhub_config.py, and imported by this name."""
