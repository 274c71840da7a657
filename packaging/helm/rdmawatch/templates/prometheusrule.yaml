{{- if include "rdmawatch.makes" (list . "prometheusRule" "PrometheusRule") }}
{{- $groups := list }}
{{- range .Values.prometheusRule.files }}
  {{- /* rules/ is a link to config/prometheus/, which `helm package` turns into a copy. */}}
  {{- $file := $.Files.Get (printf "rules/%s" .) | fromYaml }}
  {{- $groups = concat $groups (required (printf "config/prometheus/%s is not a rule file" .) $file.groups) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rdmawatch.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
