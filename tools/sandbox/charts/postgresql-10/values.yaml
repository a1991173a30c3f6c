persistence: {enabled: true, size: 8Gi}
replication: {enabled: false}
primary: {}
