{{- include "deployment" (dict "name" (include "fullname" .) "nodeSelector" .Values.controller.nodeSelector) }}
