{{- $name := include "fullname" . }}
{{- if eq .Values.architecture "replication" }}{{ $name = printf "%s-primary" $name }}{{ end }}
{{- $version := ternary (print "@" .Values.image.digest) (print ":" .Values.image.tag) (not (empty .Values.image.digest)) }}
{{- $image := print .Values.image.registry "/" .Values.image.repository $version }}
{{- include "statefulSet" (dict "name" $name "image" $image "persistence" .Values.primary.persistence "nodeSelector" .Values.primary.nodeSelector) }}
