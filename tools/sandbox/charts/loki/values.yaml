enterprise: {enabled: false}
loki:
  storage: {type: s3}
read:
  legacyReadTarget: false
  replicas: 3
  persistence: {volumeClaimsEnabled: true, size: 10Gi, enableStatefulSetAutoDeletePVC: true}
write:
  replicas: 3
  persistence: {volumeClaimsEnabled: true, size: 10Gi, enableStatefulSetAutoDeletePVC: false}
backend:
  replicas: 3
  persistence: {volumeClaimsEnabled: true, size: 10Gi, enableStatefulSetAutoDeletePVC: true}
singleBinary:
  replicas: 0
  persistence: {enabled: true, size: 10Gi, enableStatefulSetAutoDeletePVC: true}
