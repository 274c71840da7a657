{{- $web := include "rdmawatch.web" . | fromJson }}
{{- if $web.existing }}
{{- include "rdmawatch.checkExistingSecret" (list . $web) }}
{{- else if $web.secret }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "rdmawatch.metadata" (dict "root" . "daemon" (dict "name" $web.secret)) | nindent 2 }}
data:
  web.yml: {{ toYaml $web.config | b64enc | quote }}
{{- end }}
