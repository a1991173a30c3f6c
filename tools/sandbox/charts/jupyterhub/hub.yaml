{{- /* The default, an empty override, means no prefix. Null means the release's name. */}}
{{- $prefix := kindIs "string" .Values.fullnameOverride | ternary .Values.fullnameOverride (include "fullname" .) }}
{{- $hub := dict "name" (printf "%s-hub" $prefix | trimPrefix "-") "nodeSelector" .Values.hub.nodeSelector }}
{{- $_ := set $hub "labels" (dict "component" "hub") }}
{{- $_ = set $hub "declaredReplicas" 1 }}
{{- if eq .Values.hub.db.type "sqlite-pvc" }}
{{- $pvc := .Values.hub.db.pvc }}
{{- $_ := set $hub "claim" (printf "%s-db-dir" $hub.name) }}
{{- $_ = set $hub "persistence" (dict "size" $pvc.storage "storageClass" $pvc.storageClassName "annotations" $pvc.annotations) }}
{{- end }}
{{- include "deployment" $hub }}
