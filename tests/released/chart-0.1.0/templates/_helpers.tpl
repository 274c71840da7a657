{{- define "rdmawatch.name" -}}
{{ ternary .Release.Name (printf "%s-rdmawatch" .Release.Name) (contains "rdmawatch" .Release.Name) }}
{{- end }}

{{- define "rdmawatch.selector" -}}
app.kubernetes.io/name: rdmawatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* Ends with the labels, so that a template can add its own. */}}
{{- define "rdmawatch.metadata" -}}
name: {{ include "rdmawatch.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "rdmawatch.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
