{{- /* Rook's operator adds the finalizers. With no operator here, nothing else takes them off. */}}
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata:
  name: {{ .Release.Namespace }}
  finalizers: [cephcluster.ceph.rook.io]
spec: {{ toJson .Values.cephClusterSpec }}
{{- range .Values.cephFileSystems }}
---
apiVersion: ceph.rook.io/v1
kind: CephFilesystem
metadata:
  name: {{ .name }}
  finalizers: [cephfilesystem.ceph.rook.io]
spec: {{ toJson .spec }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .storageClass.name }}
provisioner: {{ $.Values.operatorNamespace }}.cephfs.csi.ceph.com
allowVolumeExpansion: true
parameters:
  clusterID: {{ $.Release.Namespace }}
  fsName: {{ .name }}
  pool: {{ .name }}-{{ .storageClass.pool }}
  {{- tpl (toYaml .storageClass.parameters) $ | nindent 2 }}
{{- end }}
