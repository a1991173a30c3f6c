{{- $values := .Values.singleBinary }}
{{- if ne (int $values.replicas) 1 }}{{ fail "This placeholder runs one process" }}{{ end }}
{{- if not .Values.loki.schemaConfig }}{{ fail "loki.schemaConfig is required" }}{{ end }}
{{- $name := include "fullname" . }}
{{- $persistence := $values.persistence }}
{{- if not $persistence.enabled }}
{{- $claim := dig "dataVolumeParameters" "persistentVolumeClaim" "claimName" "" $persistence }}
{{- $persistence = dict "enabled" (not (empty $claim)) "existingClaim" $claim }}
{{- end }}
{{- include "statefulSet" (dict "name" $name "volume" "storage" "persistence" $persistence "nodeSelector" $values.nodeSelector "annotations" $values.podAnnotations) }}
{{- include "service" (dict "name" $name "pods" $name "port" 3100 "target" 3100) }}
