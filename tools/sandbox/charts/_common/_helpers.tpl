{{/* The name that most charts give their objects. */}}
{{- define "fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "claimSpec" -}}
accessModes: [ReadWriteOnce]
resources: {requests: {storage: {{ .size | quote }}}}
{{- with .storageClass }}
storageClassName: {{ . }}
{{- end }}
{{- end -}}

{{/* Takes name, pods (a placeholder's name), port and target. */}}
{{- define "service" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
spec:
  selector: {placeholder: {{ .pods }}}
  ports: [{name: http, port: {{ .port }}, targetPort: {{ .target }}}]
{{- end }}

{{/* Takes name, and optionally image, labels, nodeSelector, annotations, initContainers and claim. */}}
{{- define "pods" -}}
selector: {matchLabels: {placeholder: {{ .name | quote }}}}
template:
  metadata:
    labels: {{ toJson (merge (dict "placeholder" .name) (.labels | default dict)) }}
    annotations: {{ toJson (.annotations | default dict) }}
  spec:
    nodeSelector: {{ toJson (.nodeSelector | default dict) }}
    containers: [{name: main, image: {{ .image | default "placeholder" | quote }}}]
    {{- with .initContainers }}
    initContainers: {{ toJson . }}
    {{- end }}
    {{- with .claim }}
    volumes: [{name: data, persistentVolumeClaim: {claimName: {{ . | quote }}}}]
    {{- end }}
{{- end -}}

{{/*
A Deployment. With persistence (size, storageClass) the release also owns the claim that it
mounts, so an uninstall deletes that, and so does an upgrade that stops rendering it.
*/}}
{{- define "deployment" }}
{{- with .persistence }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $.claim }}
  annotations: {{ toJson (.annotations | default dict) }}
spec: {{- include "claimSpec" . | nindent 2 }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
spec: {{- include "pods" . | nindent 2 }}
  {{- with .declaredReplicas }}
  replicas: {{ . }}
  {{- end }}
{{- end }}

{{/*
A StatefulSet. With persistence (enabled, existingClaim, size, storageClass) it has a claim
template named by volume, whose claims outlast it unless autoDelete is set.
*/}}
{{- define "statefulSet" }}
{{- $persistence := .persistence | default dict }}
{{- $_ := set . "claim" (and $persistence.enabled $persistence.existingClaim) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .name }}
  annotations: {{ toJson (.ownAnnotations | default dict) }}
spec:
  serviceName: {{ .name }}
  replicas: {{ dig "replicas" 1 . }}
  {{- include "pods" . | nindent 2 }}
  {{- if and $persistence.enabled (not $persistence.existingClaim) }}
  {{- if .autoDelete }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  {{- end }}
  volumeClaimTemplates:
    - metadata: {name: {{ .volume | default "data" }}}
      spec: {{- include "claimSpec" $persistence | nindent 8 }}
  {{- end }}
{{- end }}

{{/* PostgreSQL 10, alone or under Keycloak. It repeats a name that the release's contains. */}}
{{- define "postgresql10" }}
{{- $name := printf "%s-%s" .release (.values.nameOverride | default "postgresql") }}
{{- $name = .values.fullnameOverride | default $name }}
{{- if .values.replication.enabled }}{{ $name = printf "%s-primary" $name }}{{ end }}
{{- include "statefulSet" (dict "name" $name "persistence" .values.persistence "nodeSelector" .values.primary.nodeSelector "ownAnnotations" .values.commonAnnotations) }}
{{- end }}

{{/* Keycloak's pod. Before it is Ready, the sandbox makes these accounts if it is the first. */}}
{{- define "keycloak" }}
{{- $name := include "fullname" .root }}
{{- $secret := printf "%s-placeholder-administrators" $name }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
data:
  {{- range $account, $key := .passwordKeys }}
  {{ $account }}: {{ get $.root.Values $key | required (printf "%s is required" $key) | toString | b64enc }}
  {{- end }}
{{- $annotations := dict "sandbox/administrators" $secret }}
{{- include "statefulSet" (dict "name" $name "annotations" $annotations "initContainers" .initContainers "nodeSelector" .root.Values.nodeSelector) }}
{{- end }}
