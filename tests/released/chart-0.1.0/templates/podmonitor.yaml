{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "rdmawatch.metadata" . | nindent 2 }}
    {{- with .Values.podMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "rdmawatch.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      relabelings:
        # The rules look for this job name, and take an instance for a node.
        - {action: replace, targetLabel: job, replacement: rdmawatch}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        # Otherwise each new pod would start new series, and its alerts would page again.
        - {action: labeldrop, regex: pod}
        {{- with .Values.podMonitor.peerGroup }}
        - {action: replace, targetLabel: peer_group, replacement: {{ quote . }}}
        {{- end }}
        {{- with .Values.podMonitor.relabelings }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
