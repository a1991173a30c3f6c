{{- $name := include "fullname" . }}
{{- if eq .Values.architecture "replication" }}{{ $name = printf "%s-primary" $name }}{{ end }}
{{- include "statefulSet" (dict "name" $name "persistence" .Values.primary.persistence "nodeSelector" .Values.primary.nodeSelector) }}
