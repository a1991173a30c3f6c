master:
  persistence: {enabled: true, size: 8Gi}
