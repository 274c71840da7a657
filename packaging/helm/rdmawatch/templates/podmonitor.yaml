{{- if include "rdmawatch.makes" (list . "podMonitor" "PodMonitor") }}
{{- $monitor := .Values.podMonitor }}
{{- $web := include "rdmawatch.web" . | fromJson }}
{{- $client := include "rdmawatch.text" (list "podMonitor.clientSecret" $monitor.clientSecret) }}
{{- $login := include "rdmawatch.text" (list "podMonitor.loginSecret" $monitor.loginSecret) }}
{{- $tls := include "rdmawatch.texts" (list "podMonitor.tlsConfig" ($monitor.tlsConfig | default dict) "insecureSkipVerify" "optional") | fromJson }}
{{- if and (or $tls $client) (not $web.certificate) }}
  {{- fail "podMonitor.tlsConfig and podMonitor.clientSecret need tls.secretName" }}
{{- end }}
{{- if not (or $tls.ca $tls.insecureSkipVerify) }}
  {{- $_ := set $tls "ca" (dict "secret" (dict "name" $web.certificate "key" "ca.crt")) }}
{{- end }}
{{- if $client }}
  {{- $_ := set $tls "cert" (dict "secret" (dict "name" $client "key" "tls.crt")) }}
  {{- $_ := set $tls "keySecret" (dict "name" $client "key" "tls.key") }}
{{- end }}
{{- if and $web.clientCA (not $tls.cert) }}
  {{- fail "with tls.clientCASecret Prometheus needs a certificate; set podMonitor.clientSecret, or podMonitor.enabled to false" }}
{{- end }}
{{- if and $web.logins (not $login) }}
  {{- fail "with basicAuth Prometheus needs a login; set podMonitor.loginSecret, or podMonitor.enabled to false" }}
{{- end }}
{{- range include "rdmawatch.daemons" . | fromJsonArray }}
{{- $interval := include "rdmawatch.text" (list "podMonitor.interval" (.podMonitor).interval) }}
{{- $timeout := include "rdmawatch.text" (list "fabric.podMonitor.scrapeTimeout" (.podMonitor).scrapeTimeout) }}
{{- /* A large subnet takes longer than Prometheus's 10 s, and a timeout above the interval is refused. */}}
{{- if and .fabric (not $timeout) (regexMatch "^[1-9][0-9]*[sm]$" $interval) }}
  {{- $seconds := mul (regexFind "[0-9]+" $interval) (ternary 60 1 (hasSuffix "m" $interval)) }}
  {{- $timeout = printf "%ds" (max 1 (div (mul $seconds 5) 6)) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "rdmawatch.metadata" (dict "root" $ "daemon" . "labels" $monitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- toYaml .selector | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      {{- with $interval }}
      interval: {{ quote . }}
      {{- end }}
      {{- with $timeout }}
      scrapeTimeout: {{ quote . }}
      {{- end }}
      {{- if $web.certificate }}
      scheme: https
      tlsConfig: {{ toJson $tls }}
      {{- end }}
      {{- if $login }}
      basicAuth:
        username: {name: {{ quote $login }}, key: username}
        password: {name: {{ quote $login }}, key: password}
      {{- end }}
      relabelings:
        # The rules look for this job name, and take an instance for a node.
        - {action: replace, targetLabel: job, replacement: {{ .job }}}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        # Otherwise each new pod would start new series, and its alerts would page again.
        - {action: labeldrop, regex: pod}
        {{- with .peerGroup }}
        - {action: replace, targetLabel: peer_group, replacement: {{ quote . }}}
        {{- end }}
        {{- range $monitor.relabelings }}
        - {{ include "rdmawatch.texts" (list "podMonitor.relabelings" . "modulus") }}
        {{- end }}
      {{- with (.podMonitor).metricRelabelings }}
      metricRelabelings: {{ include "rdmawatch.texts" (list "fabric.podMonitor.metricRelabelings" . "modulus") }}
      {{- end }}
{{- end }}
{{- end }}
