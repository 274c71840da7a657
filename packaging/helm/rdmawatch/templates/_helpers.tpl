{{- define "rdmawatch.name" -}}
{{ ternary .Release.Name (printf "%s-rdmawatch" .Release.Name) (contains "rdmawatch" .Release.Name) }}
{{- end }}

{{- /* Takes the root, and optionally a daemon and further labels. */}}
{{- define "rdmawatch.metadata" -}}
{{- $root := .root }}
{{- $own := dict "app.kubernetes.io/name" "rdmawatch" "app.kubernetes.io/instance" $root.Release.Name
                 "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- $added := include "rdmawatch.texts" (list "labels" (.labels | default dict)) | fromJson -}}
name: {{ (.daemon).name | default (include "rdmawatch.name" $root) | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- mergeOverwrite $own ((.daemon).selector | default dict) $added | toYaml | nindent 2 }}
{{- end }}

{{- /* (list KEY VALUE): the value as text. Helm reads a file's numbers as floats, which print with an exponent. */}}
{{- define "rdmawatch.text" }}
  {{- $key := first . }}
  {{- $value := index . 1 }}
  {{- if or (kindIs "map" $value) (kindIs "slice" $value) }}
    {{- fail (printf "%s must be a single value" $key) }}
  {{- else if kindIs "float64" $value }}
    {{- if or (ge $value 9007199254740992.0) (le $value -9007199254740992.0) }}
      {{- fail (printf "%s was read as a number and has lost digits; put it in quotes" $key) }}
    {{- end }}
    {{- toJson $value }}
  {{- else if not (kindIs "invalid" $value) }}
    {{- toString $value }}
  {{- end }}
{{- end }}

{{- /* (list KEY VALUE FIELD...): JSON in which all is text, except for those fields. A null field is left out. */}}
{{- define "rdmawatch.texts" }}
  {{- $key := first . }}
  {{- $value := index . 1 }}
  {{- $kept := slice . 2 }}
  {{- $parts := list }}
  {{- if kindIs "map" $value }}
    {{- range $field, $item := $value }}
      {{- if kindIs "invalid" $item }}{{ continue }}{{ end }}
      {{- $json := toJson $item }}
      {{- if not (has $field $kept) }}
        {{- $json = include "rdmawatch.texts" (concat (list (printf "%s.%s" $key $field) $item) $kept) }}
      {{- end }}
      {{- $parts = append $parts (printf "%s: %s" (toJson $field) $json) }}
    {{- end }}
    {{- printf "{%s}" (join ", " $parts) }}
  {{- else if kindIs "slice" $value }}
    {{- range $index, $item := $value }}
      {{- $parts = append $parts (include "rdmawatch.texts" (concat (list (printf "%s[%d]" $key $index) $item) $kept)) }}
    {{- end }}
    {{- printf "[%s]" (join ", " $parts) }}
  {{- else }}
    {{- include "rdmawatch.text" . | toJson }}
  {{- end }}
{{- end }}

{{- /* (list KEY VALUE): "true" or nothing. --set-string gives a "false" that a template takes for true. */}}
{{- define "rdmawatch.flag" }}
  {{- $text := include "rdmawatch.text" . | lower }}
  {{- if has $text (list "true" "yes" "on" "1") }}true
  {{- else if not (has $text (list "false" "no" "off" "0" "")) }}
    {{- fail (printf "%s must be true or false, not %q" (first .) $text) }}
  {{- end }}
{{- end }}

{{- /* (list KEY MAP NAMES): a misspelt setting must not pass for one that is off. */}}
{{- define "rdmawatch.onlyKeys" }}
  {{- $key := first . }}
  {{- $names := last . }}
  {{- if not (kindIs "map" (index . 1)) }}{{ fail (printf "%s must be a map" $key) }}{{ end }}
  {{- range $name, $_ := index . 1 }}
    {{- if not (has $name $names) }}
      {{- fail (printf "%s has the unknown key %q; it takes %s" $key $name (sortAlpha $names | join ", ")) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* (list TARGET SOURCE): merges as Helm merges values. Lists are replaced, and null removes a key. */}}
{{- define "rdmawatch.merge" }}
  {{- $target := first . }}
  {{- range $key, $value := last . }}
    {{- if kindIs "invalid" $value }}
      {{- $_ := unset $target $key }}
    {{- else if and (kindIs "map" $value) (kindIs "map" (get $target $key)) }}
      {{- include "rdmawatch.merge" (list (get $target $key) $value) }}
    {{- else }}
      {{- $_ := set $target $key $value }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* (list ROOT KEY KIND): "true" if the Prometheus Operator's kind is to be made. */}}
{{- define "rdmawatch.makes" }}
  {{- $root := first . }}
  {{- $enabled := (get $root.Values (index . 1) | default dict).enabled }}
  {{- if eq (toString $enabled) "auto" }}
    {{- /* Only a cluster lists kinds. Without one, as in `helm template`, nothing is known to be missing. */}}
    {{- $served := $root.Capabilities.APIVersions }}
    {{- if or ($served.Has (printf "monitoring.coreos.com/v1/%s" (last .))) (not ($served.Has "apps/v1/DaemonSet")) }}true{{ end }}
  {{- else }}
    {{- include "rdmawatch.flag" (list (printf "%s.enabled, unless it is auto," (index . 1)) $enabled) }}
  {{- end }}
{{- end }}

{{- define "rdmawatch.image" }}
  {{- $repository := include "rdmawatch.text" (list "image.repository" .Values.image.repository) }}
  {{- required "set image.repository to the image built from packaging/Containerfile" $repository }}:
  {{- include "rdmawatch.text" (list "image.tag" .Values.image.tag) | default .Chart.AppVersion }}
{{- end }}
