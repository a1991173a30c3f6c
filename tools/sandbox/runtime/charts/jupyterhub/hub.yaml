{{- define "files" }}
{{- range $key, $file := . }}
  {{ $key }}: {{ $file.binaryData | default (b64enc ($file.stringData | default (toJson $file.data))) | quote }}
{{- end }}
{{- end }}
{{- $about := dict "Chart" (dict "Version" .Chart.Version) "Release" (pick .Release "Name" "Namespace") }}
apiVersion: v1
kind: Secret
metadata:
  name: hub
data:
  values.json: {{ merge $about .Values | toJson | b64enc }}
  {{- range $key, $service := .Values.hub.services }}
  {{- $drawn := printf "service %s %s" $key $.Values.proxy.secretToken | sha256sum }}
  hub.services.{{ $key }}.apiToken: {{ coalesce $service.api_token $service.apiToken $drawn | b64enc }}
  {{- end }}
  {{- include "files" .Values.hub.extraFiles }}
{{- with .Values.singleuser.extraFiles }}
---
apiVersion: v1
kind: Secret
metadata:
  name: singleuser
data: {{- include "files" . }}
{{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hub-db-dir
spec: {{- include "claimSpec" (dict "size" .Values.hub.db.pvc.storage) | nindent 2 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hub
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hub
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims, secrets, services]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hub
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hub}
subjects: [{kind: ServiceAccount, name: hub}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hub
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {placeholder: hub}}
  template:
    metadata:
      labels: {placeholder: hub, app: jupyterhub, component: hub}
      annotations: {checksum/values: {{ toJson .Values | sha256sum | quote }}}
    spec:
      serviceAccountName: hub
      volumes:
        - {name: secret, secret: {secretName: hub}}
        - {name: database, persistentVolumeClaim: {claimName: hub-db-dir}}
        {{- range .Values.hub.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: hub
          image: {{ .Values.hub.image.name }}:{{ .Values.hub.image.tag }}
          args: [jupyterhub, --upgrade-db]
          env: {{ toJson .Values.hub.extraEnv }}
          readinessProbe: {httpGet: {path: /hub/health, port: 8081}}
          volumeMounts:
            - {name: secret, mountPath: /usr/local/etc/jupyterhub/secret}
            - {name: database, mountPath: /srv/jupyterhub}
            {{- range $key, $file := .Values.hub.extraFiles }}
            - {name: secret, subPath: {{ $key }}, mountPath: {{ $file.mountPath }}}
            {{- end }}
            {{- range .Values.hub.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
{{- include "service" (dict "name" "hub" "pods" "hub" "port" 8081 "target" 8081) }}
