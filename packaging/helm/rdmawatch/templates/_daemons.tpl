{{- /* The settings of each DaemonSet, as a JSON list: the groups, the other nodes, and the fabric. */}}
{{- define "rdmawatch.daemons" }}
  {{- $name := include "rdmawatch.name" . }}
  {{- $replaced := list "capabilities" "privileged" "resources" "tolerations" "priorityClassName" }}
  {{- $common := pick .Values "port" "config" "stateDir" "runDir" "nodeSelector" "capabilities" "privileged" "resources" "tolerations" "priorityClassName" }}
  {{- $_ := merge $common (dict "job" "rdmawatch" "podMonitor" (pick (.Values.podMonitor | default dict) "interval")) }}
  {{- range $key := list "config" "nodeSelector" }}{{ $_ := set $common $key (get $common $key | default dict) }}{{ end }}
  {{- $daemons := list }}

  {{- $groups := .Values.nodeGroups | default list }}
  {{- if not (kindIs "slice" $groups) }}{{ fail "nodeGroups must be a list" }}{{ end }}
  {{- $taken := dict }}
  {{- range $index, $group := $groups }}
    {{- $key := printf "nodeGroups[%d]" $index }}
    {{- include "rdmawatch.onlyKeys" (list $key $group (concat (list "name" "nodeSelector" "config" "peerGroup") $replaced)) }}
    {{- $label := include "rdmawatch.text" (list (printf "%s.name" $key) $group.name) }}
    {{- if not (regexMatch "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$" $label) }}
      {{- fail (printf "%s.name must be 1 to 63 lower-case letters, digits and inner hyphens, not %q" $key $label) }}
    {{- end }}
    {{- if eq $label "fabric" }}{{ fail (printf "%s.name: \"fabric\" is kept for the fabric daemon" $key) }}{{ end }}
    {{- if hasKey $taken $label }}{{ fail (printf "two node groups are named %q" $label) }}{{ end }}
    {{- $_ := set $taken $label true }}
    {{- if not $group.nodeSelector }}{{ fail (printf "the node group %q needs a nodeSelector" $label) }}{{ end }}

    {{- $daemon := deepCopy $common }}
    {{- range $field := list "config" "nodeSelector" }}
      {{- $own := get $group $field | default dict }}
      {{- if not (kindIs "map" $own) }}{{ fail (printf "%s.%s must be a map" $key $field) }}{{ end }}
      {{- include "rdmawatch.merge" (list (get $daemon $field) $own) }}
    {{- end }}
    {{- range $replaced }}{{ if hasKey $group . }}{{ $_ := set $daemon . (get $group .) }}{{ end }}{{ end }}
    {{- $_ := set $daemon "peerGroup" (ternary $group.peerGroup $label (hasKey $group "peerGroup")) }}
    {{- /* The first DaemonSet's selector cannot change, and takes every pod that is named rdmawatch. */}}
    {{- $daemons = append $daemons (merge $daemon (dict "name" (printf "%s-%s" $name $label) "key" (printf "%s." $key)
          "group" $label "selector" (dict "app.kubernetes.io/name" "rdmawatch-group" "rdmawatch/group" $label))) }}
  {{- end }}

  {{- /* After `helm upgrade --reuse-values`, keys that the old chart lacked are missing. So they have defaults here too. */}}
  {{- if include "rdmawatch.flag" (list "otherNodes" (ternary .Values.otherNodes true (hasKey .Values "otherNodes"))) }}
    {{- $daemons = append $daemons (merge (deepCopy $common) (dict "name" $name "key" "" "peerGroup" (.Values.podMonitor).peerGroup
          "selector" (dict "app.kubernetes.io/name" "rdmawatch"))) }}
  {{- end }}

  {{- $fabric := dict "enabled" false "nodeSelector" dict "port" 19880 "config" dict "files" list "privileged" true
        "stateDir" "/var/lib/rdmawatch-fabric" "runDir" "/run/rdmawatch-fabric" "priorityClassName" ""
        "resources" (dict "requests" (dict "cpu" "100m" "memory" "256Mi")) "tolerations" (list (dict "operator" "Exists"))
        "podMonitor" (dict "interval" "30s" "scrapeTimeout" "" "metricRelabelings" list) }}
  {{- $own := .Values.fabric | default dict }}
  {{- include "rdmawatch.onlyKeys" (list "fabric" $own (keys $fabric)) }}
  {{- include "rdmawatch.onlyKeys" (list "fabric.podMonitor" ($own.podMonitor | default dict) (keys $fabric.podMonitor)) }}
  {{- /* Resources are taken whole, or a request that was set to null would come back. */}}
  {{- if hasKey $own "resources" }}{{ $_ := unset $fabric "resources" }}{{ end }}
  {{- include "rdmawatch.merge" (list $fabric $own) }}
  {{- if include "rdmawatch.flag" (list "fabric.enabled" $fabric.enabled) }}
    {{- $daemons = append $daemons (merge $fabric (dict "name" (printf "%s-fabric" $name) "key" "fabric." "fabric" true
          "job" "rdmawatch-fabric" "selector" (dict "app.kubernetes.io/name" "rdmawatch-fabric"))) }}
  {{- end }}
  {{- if not $daemons }}{{ fail "otherNodes is false, and there is neither a node group nor a fabric daemon" }}{{ end }}

  {{- $earlier := list }}
  {{- range $daemon := $daemons }}
    {{- include "rdmawatch.normalise" $daemon }}
    {{- $_ := set $daemon.selector "app.kubernetes.io/instance" $.Release.Name }}
    {{- include (ternary "rdmawatch.checkFabric" "rdmawatch.avoid" (hasKey $daemon "fabric")) (list $daemon $earlier) }}
    {{- $earlier = append $earlier $daemon }}
  {{- end }}
  {{- toJson $daemons }}
{{- end }}

{{- /* Gives a daemon's settings the types that Kubernetes wants. */}}
{{- define "rdmawatch.normalise" }}
  {{- $daemon := . }}
  {{- /* Otherwise it would name the group "false". */}}
  {{- if kindIs "bool" .peerGroup }}{{ $_ := set . "peerGroup" (.peerGroup | default "") }}{{ end }}
  {{- range list "port" "stateDir" "runDir" "priorityClassName" "peerGroup" }}
    {{- $_ := set $daemon . (include "rdmawatch.text" (list (print $daemon.key .) (get $daemon .))) }}
  {{- end }}
  {{- if not (and (regexMatch "^[1-9][0-9]{0,4}$" .port) (le (atoi .port) 65535)) }}
    {{- fail (printf "%sport must be a number from 1 to 65535, not %q" (ternary .key "" (hasKey . "fabric")) .port) }}
  {{- end }}
  {{- range list "config" "nodeSelector" }}
    {{- if not (kindIs "map" (get $daemon . | default dict)) }}{{ fail (printf "%s%s must be a map" $daemon.key .) }}{{ end }}
  {{- end }}
  {{- $_ := set . "config" (include "rdmawatch.config" (.config | default dict)) }}
  {{- $_ := set . "privileged" (include "rdmawatch.flag" (list (print .key "privileged") .privileged)) }}
  {{- $_ := set . "nodeSelector" (include "rdmawatch.texts" (list (print .key "nodeSelector") (.nodeSelector | default dict)) | fromJson) }}
{{- end }}

{{- /* rdmawatch.yaml. Helm reads the P_Key 0x8001 as 32769, which the daemon refuses. */}}
{{- define "rdmawatch.config" }}
  {{- $config := deepCopy . }}
  {{- range $entry := ternary $config.expect (list $config.expect) (kindIs "slice" $config.expect) }}
    {{- if kindIs "map" $entry }}
      {{- with $entry.pkeys }}
        {{- $keys := list }}
        {{- range ternary . (list .) (kindIs "slice" .) }}
          {{- $keys = append $keys (ternary (printf "0x%04x" (int64 .)) . (has (kindOf .) (list "float64" "int64"))) }}
        {{- end }}
        {{- $_ := set $entry "pkeys" $keys }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- toYaml $config }}
{{- end }}

{{- /* (list DAEMON EARLIER): keeps a daemon off the nodes of earlier groups, since two cannot share a port and a store.
       A node is outside a group if any one label differs. Each of `terms` is one way to be outside them all. */}}
{{- define "rdmawatch.avoid" }}
  {{- $daemon := first . }}
  {{- $terms := list list }}
  {{- range $other := last . }}
    {{- $ways := list }}
    {{- $apart := false }}
    {{- range $key, $value := $other.nodeSelector }}
      {{- if not (hasKey $daemon.nodeSelector $key) }}
        {{- $ways = append $ways (dict "key" $key "operator" "NotIn" "values" (list $value)) }}
      {{- else if ne (get $daemon.nodeSelector $key) $value }}
        {{- $apart = true }}
      {{- end }}
    {{- end }}
    {{- if $apart }}{{ continue }}{{ end }}
    {{- if and (not $ways) $daemon.group }}
      {{- fail (printf "the node group %q gets no node, since %q comes first and selects them all" $daemon.group $other.group) }}
    {{- else if not $ways }}
      {{- fail (printf "the node group %q selects every node; narrow it, or set otherNodes to false" $other.group) }}
    {{- end }}
    {{- $next := list }}
    {{- range $term := $terms }}
      {{- $outside := false }}
      {{- range $ways }}{{ $outside = or $outside (has . $term) }}{{ end }}
      {{- if $outside }}
        {{- $next = append $next $term }}
      {{- else }}
        {{- range $ways }}{{ $next = append $next (append $term .) }}{{ end }}
      {{- end }}
    {{- end }}
    {{- if gt (len $next) 256 }}
      {{- fail "keeping the node groups apart takes over 256 affinity terms; select each group by one label" }}
    {{- end }}
    {{- $terms = $next }}
  {{- end }}
  {{- $_ := set $daemon "terms" (compact $terms) }}
{{- end }}

{{- /* (list FABRIC NODES) */}}
{{- define "rdmawatch.checkFabric" }}
  {{- $fabric := first . }}
  {{- if not $fabric.nodeSelector }}
    {{- fail "set fabric.nodeSelector to one or two nodes, or every node would sweep the whole subnet" }}
  {{- end }}
  {{- range $node := last . }}
    {{- range list "port" "stateDir" "runDir" }}
      {{- if eq (get $fabric . | clean) (get $node . | clean) }}
        {{- fail (printf "fabric.%s must differ from %s, since both daemons can run on one node" . .) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- /* Only a device plugin's resources have a slash in their names. */}}
  {{- if not (or $fabric.privileged (($fabric.resources).limits | default dict | keys | join "" | contains "/")) }}
    {{- fail "the fabric daemon cannot open /dev/infiniband/umad*; set fabric.privileged, or name a device plugin's resource in fabric.resources.limits" }}
  {{- end }}
  {{- range $key := list "node_name_map" "m_key_file" "sa_key_file" }}
    {{- if and (get (($fabric.config | fromYaml).fabric | default dict) $key | toString | hasPrefix "/etc/rdmawatch-files/") (not $fabric.files) }}
      {{- fail (printf "fabric.config.fabric.%s names a file in /etc/rdmawatch-files, but fabric.files is empty" $key) }}
    {{- end }}
  {{- end }}
{{- end }}
