{{- include "deployment" (dict "name" "kuberhealthy" "nodeSelector" .Values.deployment.nodeSelector) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kuberhealthy
