{{- $persistence := .Values.persistence }}
{{- $minio := dict "name" (include "fullname" .) "nodeSelector" .Values.nodeSelector }}
{{- $_ := set $minio "labels" (dict "app.kubernetes.io/instance" .Release.Name) }}
{{- if .Values.gateway.enabled }}
{{- include "deployment" $minio }}
{{- else if eq .Values.mode "distributed" }}
{{- include "statefulSet" (merge $minio (dict "persistence" $persistence "replicas" .Values.statefulset.replicaCount)) }}
{{- else }}
{{- if $persistence.enabled }}
{{- $_ := set $minio "claim" ($persistence.existingClaim | default $minio.name) }}
{{- if not $persistence.existingClaim }}{{ $_ = set $minio "persistence" $persistence }}{{ end }}
{{- end }}
{{- include "deployment" $minio }}
{{- end }}
