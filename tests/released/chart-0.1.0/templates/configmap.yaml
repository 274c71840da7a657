apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rdmawatch.metadata" . | nindent 2 }}
data:
  rdmawatch.yaml: |
    {{- .Values.config | default dict | toYaml | nindent 4 }}
