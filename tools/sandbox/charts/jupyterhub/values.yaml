fullnameOverride: ""
hub:
  db:
    type: sqlite-pvc
    pvc: {storage: 1Gi}
