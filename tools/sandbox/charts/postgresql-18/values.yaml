architecture: standalone
image: {registry: docker.io, repository: bitnami/postgresql, tag: latest}
primary:
  persistence: {enabled: true, size: 8Gi}
