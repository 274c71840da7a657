{{- range include "rdmawatch.daemons" . | fromJsonArray }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rdmawatch.metadata" (dict "root" $ "daemon" .) | nindent 2 }}
data:
  rdmawatch.yaml: |
    {{- .config | nindent 4 }}
{{- end }}
