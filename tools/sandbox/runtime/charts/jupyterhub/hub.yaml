apiVersion: v1
kind: Secret
metadata:
  name: hub
data:
  values.json: {{ toJson .Values | b64enc }}
  {{- range $key, $file := .Values.hub.extraFiles }}
  {{ $key }}: {{ b64enc $file.stringData | quote }}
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
    resources: [pods, events]
    verbs: [get, list, watch, create, delete]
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
  strategy: {type: Recreate}
  selector: {matchLabels: {placeholder: hub}}
  template:
    metadata:
      labels: {placeholder: hub}
      annotations: {checksum/values: {{ toJson .Values | sha256sum | quote }}}
    spec:
      serviceAccountName: hub
      volumes:
        - {name: secret, secret: {secretName: hub}}
        - {name: database, persistentVolumeClaim: {claimName: hub-db-dir}}
      containers:
        - name: hub
          image: {{ .Values.hub.image.name }}:{{ .Values.hub.image.tag }}
          env: {{ toJson .Values.hub.extraEnv }}
          volumeMounts:
            - {name: secret, mountPath: /usr/local/etc/jupyterhub/secret}
            - {name: database, mountPath: /srv/jupyterhub}
            {{- range $key, $file := .Values.hub.extraFiles }}
            - {name: secret, subPath: {{ $key }}, mountPath: {{ $file.mountPath }}}
            {{- end }}
{{- include "service" (dict "name" "hub" "pods" "hub" "port" 8081 "target" 8081) }}
