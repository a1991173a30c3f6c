{{- include "deployment" (dict "name" "rook-ceph-operator" "nodeSelector" .Values.nodeSelector) }}
{{- range $kind := list "CephCluster" "CephFilesystem" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower $kind }}s.ceph.rook.io
  annotations: {helm.sh/resource-policy: keep}
spec:
  group: ceph.rook.io
  scope: Namespaced
  names: {kind: "{{ $kind }}", plural: "{{ lower $kind }}s"}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
