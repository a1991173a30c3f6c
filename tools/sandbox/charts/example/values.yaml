persistence: {enabled: false, size: 1Gi}
