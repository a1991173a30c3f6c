{{- $name := printf "%s-master" (include "fullname" .) }}
{{- include "statefulSet" (dict "name" $name "volume" "redis-data" "persistence" .Values.master.persistence "nodeSelector" .Values.master.nodeSelector) }}
