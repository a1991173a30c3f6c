architecture: standalone
primary:
  persistence: {enabled: true, size: 8Gi}
