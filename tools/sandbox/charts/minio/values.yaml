mode: standalone
gateway: {enabled: false}
statefulset: {replicaCount: 4}
persistence: {enabled: true, size: 8Gi}
