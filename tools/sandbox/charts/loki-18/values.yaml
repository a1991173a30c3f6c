loki: {}
singleBinary:
  replicas: 0
  persistence: {enabled: true, size: 10Gi}
