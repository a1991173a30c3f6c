{{- $master := .Values.master }}
{{- $name := printf "%s-master" (include "fullname" .) }}
{{- $redis := dict "name" $name "volume" "redis-data" "persistence" $master.persistence "nodeSelector" $master.nodeSelector }}
{{- if and (eq .Values.architecture "replication") .Values.sentinel.enabled }}
{{- $_ := set $redis "name" (printf "%s-node" (include "fullname" .)) }}
{{- include "statefulSet" (merge $redis (dict "replicas" .Values.replica.replicaCount)) }}
{{- else if eq $master.kind "Deployment" }}
{{- include "deployment" (merge $redis (dict "claim" (printf "redis-data-%s" $name))) }}
{{- else }}
{{- include "statefulSet" $redis }}
{{- end }}
