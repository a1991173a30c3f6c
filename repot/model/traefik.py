"""Traefik's two API groups. Version 2.11 reads both, and version 3 only the newer."""

OLDER_GROUP = "traefik.containo.us"
NEWER_GROUP = "traefik.io"
