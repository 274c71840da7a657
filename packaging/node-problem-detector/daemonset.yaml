# A node-problem-detector that sets the node condition RdmaProblem. Name both images, then: kubectl apply -f FILE
# For a detector that you run already, copy the init container, the volumes, their mounts and the monitor's flag.
apiVersion: v1
kind: ServiceAccount
metadata: {name: rdma-problem-detector, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: rdma-problem-detector}
# Kubernetes comes with this role.
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-problem-detector"}
subjects:
  - {kind: ServiceAccount, name: rdma-problem-detector, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: rdma-problem-detector, namespace: kube-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: rdma-problem-detector}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rdma-problem-detector}
    spec:
      serviceAccountName: rdma-problem-detector
      # Select the nodes that rdmawatch runs on.
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      # Anyone may read through the daemon's socket.
      securityContext:
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: bundle
          image: YOUR_REGISTRY/rdmawatch:0.2.0
          command: [/usr/share/rdmawatch/node-problem-detector/bundle.sh, /opt/rdmawatch]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: rdmawatch, mountPath: /opt/rdmawatch}
      containers:
        - name: detector
          image: YOUR_REGISTRY/node-problem-detector:v0.8.20
          command: [/node-problem-detector, --config.custom-plugin-monitor=/opt/rdmawatch/rdmawatch.json]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext: *confined
          volumeMounts:
            - {name: rdmawatch, mountPath: /opt/rdmawatch, readOnly: true}
            # The folder, because each start of the daemon makes a new socket.
            - {name: rdmawatch-socket, mountPath: /run/rdmawatch, readOnly: true}
      volumes:
        - name: rdmawatch
          emptyDir: {}
        - name: rdmawatch-socket
          hostPath: {path: /run/rdmawatch, type: DirectoryOrCreate}
