architecture: replication
sentinel: {enabled: false}
replica: {replicaCount: 3}
master:
  kind: StatefulSet
  persistence: {enabled: true, size: 8Gi}
