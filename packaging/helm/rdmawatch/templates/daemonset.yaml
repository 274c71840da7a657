{{- $web := include "rdmawatch.web" . | fromJson }}
{{- include "rdmawatch.onlyKeys" (list "workloads" (.Values.workloads | default dict) (list "enabled")) }}
{{- $workloads := include "rdmawatch.flag" (list "workloads.enabled" (.Values.workloads).enabled) }}
{{- range include "rdmawatch.daemons" . | fromJsonArray }}
{{- $namesPods := and $workloads (not .fabric) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "rdmawatch.metadata" (dict "root" $ "daemon" .) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- toYaml .selector | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- toYaml .selector | nindent 8 }}
      annotations:
        # Restarts the pods when the config changes.
        checksum/config: {{ sha256sum .config | quote }}
        {{- if $web.logins }}
        # A running daemon follows its web config, but never gives up logins. Losing this restarts it.
        rdmawatch/logins: "true"
        {{- end }}
        {{- with .peerGroup }}
        rdmawatch/peer-group: {{ quote . }}
        {{- end }}
    spec:
      # In a network namespace of its own, sysfs hides the counters and the netdevs.
      hostNetwork: true
      {{- if $namesPods }}
      # To any other PID namespace, the kernel does not say whose a queue pair is.
      hostPID: true
      {{- end }}
      automountServiceAccountToken: false
      imagePullSecrets: {{ include "rdmawatch.texts" (list "image.pullSecrets" ($.Values.image.pullSecrets | default list)) }}
      nodeSelector: {{ toJson .nodeSelector }}
      {{- with .terms }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- range . }}
              - matchExpressions: {{ toJson . }}
              {{- end }}
      {{- end }}
      tolerations: {{ include "rdmawatch.texts" (list (print .key "tolerations") (.tolerations | default list) "tolerationSeconds") }}
      priorityClassName: {{ quote .priorityClassName }}
      containers:
        - name: rdmawatch
          image: {{ include "rdmawatch.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            {{- if .fabric }}
            - fabric
            {{- end }}
            - serve
            - --config=/etc/rdmawatch/rdmawatch.yaml
            - --listen=:{{ .port }}
            - --state-dir=/var/lib/rdmawatch
            - --socket=/run/rdmawatch/rdmawatch.sock
            - --log-format=json
            {{- if $web.secret }}
            - --web.config.file=/etc/rdmawatch-web/web.yml
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .port }}}
          livenessProbe:
            {{- include "rdmawatch.probe" (list $web "/-/healthy") | nindent 12 }}
          readinessProbe:
            {{- include "rdmawatch.probe" (list $web "/-/ready") | nindent 12 }}
          resources: {{ toJson .resources }}
          securityContext:
            # The kubelet makes the node's folders for root, and added capabilities reach no other user.
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
            {{- if .privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              add: {{ toJson (.capabilities | default list) }}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/rdmawatch, readOnly: true}
            - {name: state, mountPath: /var/lib/rdmawatch}
            - {name: run, mountPath: /run/rdmawatch}
            # Tells a store that came with a cloned disk from the node's own.
            - {name: machine-id, mountPath: /etc/machine-id, readOnly: true}
            {{- if $namesPods }}
            # The folders' names give each pod's namespace and name.
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            {{- end }}
            {{- if $web.secret }}
            - {name: web, mountPath: /etc/rdmawatch-web, readOnly: true}
            {{- end }}
            {{- if .files }}
            - {name: files, mountPath: /etc/rdmawatch-files, readOnly: true}
            {{- end }}
            {{- if and .fabric .privileged }}
            # The container's own /dev has only the devices that were there at its start.
            - {name: devices, mountPath: /dev/infiniband}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ quote .name }}
        - name: state
          hostPath: {path: {{ quote .stateDir }}, type: DirectoryOrCreate}
        - name: run
          hostPath: {path: {{ quote .runDir }}, type: DirectoryOrCreate}
        - name: machine-id
          hostPath: {path: /etc/machine-id, type: File}
        {{- if $namesPods }}
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        {{- end }}
        {{- if $web.secret }}
        # One volume, so that a renewal changes the certificate and its key at once.
        - name: web
          projected:
            defaultMode: 256  # 0400
            sources:
              - secret: {name: {{ quote $web.secret }}, items: [{key: web.yml, path: web.yml}]}
              {{- with $web.certificate }}
              - secret: {name: {{ quote . }}, items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]}
              {{- end }}
              {{- with $web.clientCA }}
              - secret: {name: {{ quote . }}, items: [{key: ca.crt, path: client-ca.crt}]}
              {{- end }}
        {{- end }}
        {{- with .files }}
        - name: files
          projected:
            defaultMode: 256
            sources: {{ include "rdmawatch.texts" (list "fabric.files" . "mode" "optional") }}
        {{- end }}
        {{- if and .fabric .privileged }}
        - name: devices
          hostPath: {path: /dev/infiniband, type: Directory}
        {{- end }}
{{- end }}
