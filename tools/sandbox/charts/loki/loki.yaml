{{- define "loki" }}
{{- $persistence := .values.persistence }}
{{- $set := dict "name" .name "volume" .volume "replicas" .values.replicas "nodeSelector" .values.nodeSelector }}
{{- $_ := set $set "autoDelete" $persistence.enableStatefulSetAutoDeletePVC }}
{{- $_ = set $set "persistence" (dict "enabled" .enabled "size" $persistence.size "storageClass" $persistence.storageClass) }}
{{- include "statefulSet" $set }}
{{- end }}

{{- if gt (int .Values.singleBinary.replicas) 0 }}
{{- $values := .Values.singleBinary }}
{{- include "loki" (dict "name" (include "fullname" .) "volume" "storage" "values" $values "enabled" $values.persistence.enabled) }}
{{- else if eq .Values.loki.storage.type "filesystem" }}
{{- fail "Scalable targets need an object store" }}
{{- else }}
{{- $prefix := .Values.nameOverride | default (.Values.enterprise.enabled | ternary "enterprise-logs" "loki") }}
{{- range $part := list "write" (.Values.read.legacyReadTarget | ternary "read" "backend") }}
{{- $name := printf "%s-%s" $prefix $part }}
{{- $values := get $.Values $part }}
{{- include "loki" (dict "name" $name "volume" "data" "values" $values "enabled" $values.persistence.volumeClaimsEnabled) }}
{{- end }}
{{- end }}
