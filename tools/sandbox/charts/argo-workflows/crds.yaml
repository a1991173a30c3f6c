{{- if .Values.crds.install }}
{{- range $kind := list "Workflow" "WorkflowTemplate" "CronWorkflow" "ClusterWorkflowTemplate" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower $kind }}s.argoproj.io
  {{- if $.Values.crds.keep }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  group: argoproj.io
  scope: {{ hasPrefix "Cluster" $kind | ternary "Cluster" "Namespaced" }}
  names: {kind: {{ $kind }}, plural: {{ lower $kind }}s}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
{{- end }}
