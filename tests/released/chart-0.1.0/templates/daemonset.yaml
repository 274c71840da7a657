apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "rdmawatch.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "rdmawatch.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "rdmawatch.selector" . | nindent 8 }}
      annotations:
        # Restarts the pods when the config changes.
        checksum/config: {{ .Values.config | toYaml | sha256sum | quote }}
    spec:
      # In a network namespace of its own, sysfs hides the counters and the netdevs.
      hostNetwork: true
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      containers:
        - name: rdmawatch
          {{- $repository := required "set image.repository to the image built from packaging/Containerfile" .Values.image.repository }}
          image: "{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --config=/etc/rdmawatch/rdmawatch.yaml
            - --listen=:{{ .Values.port }}
            - --state-dir=/var/lib/rdmawatch
            - --socket=/run/rdmawatch/rdmawatch.sock
            - --log-format=json
          ports:
            - {name: metrics, containerPort: {{ .Values.port }}}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            # The kubelet makes the node's folders for root, and added capabilities reach no other user.
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
            {{- if .Values.privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              add: {{ toJson .Values.capabilities }}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/rdmawatch, readOnly: true}
            - {name: state, mountPath: /var/lib/rdmawatch}
            - {name: run, mountPath: /run/rdmawatch}
            # Tells a store that came with a cloned disk from the node's own.
            - {name: machine-id, mountPath: /etc/machine-id, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: {{ include "rdmawatch.name" . }}
        - name: state
          hostPath: {path: {{ .Values.stateDir | quote }}, type: DirectoryOrCreate}
        - name: run
          hostPath: {path: {{ .Values.runDir | quote }}, type: DirectoryOrCreate}
        - name: machine-id
          hostPath: {path: /etc/machine-id, type: File}
