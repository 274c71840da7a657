# docs/kubernetes.md explains these. Quote text such as 1.10 or 0123, which YAML would read as another number.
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
# Names the pod or job that uses a port. The nodes' pods then share the node's PID namespace and mount /var/log/pods.
# Whoever can run a command in them sees every process, can signal root's, and can read every pod's logs.
workloads:
  enabled: false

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

# Nodes with settings of their own. A node belongs to the first group that selects it.
nodeGroups: []
#  - name: gpu
#    nodeSelector: {pool: gpu}  # added to the common one
#    config: {}                 # merged over the common one
#    peerGroup: gpu             # default: the name
#    # capabilities, privileged, resources, tolerations and priorityClassName replace the common ones.
# Whether the nodes in no group are watched too.
otherNodes: true

# For every daemon's port. The Secrets are in the release's namespace.
tls:
  secretName: ""      # with tls.crt and tls.key
  clientCASecret: ""  # with ca.crt; every client then needs a certificate from it
basicAuth:
  users: {}           # name: bcrypt hash, from `htpasswd -nBC 10 NAME`
  existingSecret: ""  # instead of users: with the whole web config as web.yml

# `rdmawatch fabric serve`, for one or two nodes of an InfiniBand subnet.
fabric:
  enabled: false
  nodeSelector: {}  # required
  port: 19880
  # Its own rdmawatch.yaml. The nodes' config does not apply.
  config: {}
  # Sources of a projected volume at /etc/rdmawatch-files, such as {secret: {name: keys}}.
  files: []
  # To open /dev/infiniband/umad*. Turn it off if resources.limits gets those from a device plugin.
  privileged: true
  stateDir: /var/lib/rdmawatch-fabric
  runDir: /run/rdmawatch-fabric
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  tolerations:
    - operator: Exists
  priorityClassName: ""
  podMonitor:
    interval: 30s  # its sweep_interval, or a multiple
    scrapeTimeout: ""  # default: five sixths of an interval in seconds or minutes
    metricRelabelings: []

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
podMonitor:
  enabled: auto  # true, false, or auto: unless the cluster lacks the kind
  labels: {}
  interval: 15s
  # Nodes that should have the same cards and cabling. Without it, no node is compared with its peers.
  peerGroup: ""
  relabelings: []
  # The Operator's tlsConfig, such as serverName. Its ca defaults to ca.crt of tls.secretName.
  tlsConfig: {}
  clientSecret: ""  # for tls.clientCASecret: with Prometheus's tls.crt and tls.key
  loginSecret: ""   # for basicAuth: with Prometheus's username and password
prometheusRule:
  enabled: auto
  labels: {}
  # Of config/prometheus/; see docs/prometheus.md.
  files: [recording.yml, fleet.yml, alerts.yml]
