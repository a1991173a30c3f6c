"""The API group that Traefik 2.11 watches beside its older one."""

# Traefik serves no route unless this group's CRDs exist. repot makes no object of it.
NEWER_GROUP = "traefik.io"
