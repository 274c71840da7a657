image:
  # Required: where you pushed the image that packaging/Containerfile builds.
  repository: ""
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# On the node's own network.
port: 19879

# The content of rdmawatch.yaml; see docs/configuration.md. The chart sets listen, state_dir and socket.
config:
  sources:
    optics: false  # needs NET_ADMIN below

# NET_ADMIN for sources.optics, NET_RAW for sources.lldp.
capabilities: []
# For what opens a device of the node: verbs_events, kernel_log and probe.
privileged: false

# Baselines and history stay on the node, and so outlast the pod.
stateDir: /var/lib/rdmawatch
# Holds the socket, for node-problem-detector and for commands run on the node.
runDir: /run/rdmawatch

resources:
  requests: {cpu: 10m, memory: 64Mi}
nodeSelector:
  kubernetes.io/os: linux
# A node that is tainted for being sick is the one to watch.
tolerations:
  - operator: Exists
priorityClassName: ""

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
podMonitor:
  enabled: true
  labels: {}
  interval: 15s
  # Nodes that should have the same cards and cabling. Without it, no node is compared with its peers.
  peerGroup: ""
  relabelings: []
prometheusRule:
  enabled: true
  labels: {}
  # Of config/prometheus/; see docs/prometheus.md.
  files: [recording.yml, fleet.yml, alerts.yml]
