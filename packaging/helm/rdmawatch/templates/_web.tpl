{{- /* What guards the daemons' ports, as JSON. `secret` holds web.yml, and is empty if nothing does. */}}
{{- define "rdmawatch.web" }}
  {{- $tls := .Values.tls | default dict }}
  {{- $auth := .Values.basicAuth | default dict }}
  {{- include "rdmawatch.onlyKeys" (list "tls" $tls (list "secretName" "clientCASecret")) }}
  {{- include "rdmawatch.onlyKeys" (list "basicAuth" $auth (list "users" "existingSecret")) }}
  {{- $certificate := include "rdmawatch.text" (list "tls.secretName" $tls.secretName) }}
  {{- $clientCA := include "rdmawatch.text" (list "tls.clientCASecret" $tls.clientCASecret) }}
  {{- $existing := include "rdmawatch.text" (list "basicAuth.existingSecret" $auth.existingSecret) }}
  {{- if not (kindIs "map" ($auth.users | default dict)) }}{{ fail "basicAuth.users must map names to bcrypt hashes" }}{{ end }}
  {{- $users := include "rdmawatch.texts" (list "basicAuth.users" ($auth.users | default dict)) | fromJson }}
  {{- if and $clientCA (not $certificate) }}{{ fail "tls.clientCASecret needs tls.secretName" }}{{ end }}
  {{- if and $users $existing }}{{ fail "set basicAuth.users or basicAuth.existingSecret, not both" }}{{ end }}

  {{- $config := dict }}
  {{- if $certificate }}
    {{- $_ := set $config "tls_server_config" (dict "cert_file" "tls.crt" "key_file" "tls.key") }}
  {{- end }}
  {{- if $clientCA }}
    {{- $_ := merge $config.tls_server_config (dict "client_ca_file" "client-ca.crt" "client_auth_type" "RequireAndVerifyClientCert") }}
  {{- end }}
  {{- range $name, $hash := $users }}
    {{- if contains ":" $name }}{{ fail "a name in basicAuth.users has a colon, which no login can have" }}{{ end }}
    {{- /* The value may be a password, so no message repeats it. */}}
    {{- if not (regexMatch `^\$2[aby]\$(0[4-9]|1[0-5])\$[./A-Za-z0-9]{53}$` (toString $hash)) }}
      {{- fail (printf "basicAuth.users.%s is not a bcrypt hash with a cost from 4 to 15; make one with 'htpasswd -nBC 10 %s'" $name $name) }}
    {{- end }}
    {{- $_ := set $config "basic_auth_users" $users }}
  {{- end }}

  {{- $secret := $existing }}
  {{- if and $config (not $existing) }}{{ $secret = printf "%s-web" (include "rdmawatch.name" .) }}{{ end }}
  {{- dict "secret" $secret "existing" $existing "config" $config "certificate" $certificate "clientCA" $clientCA
           "logins" (or $users $existing | empty | not) | toJson }}
{{- end }}

{{- /* (list ROOT WEB): the daemon follows an existing Secret, while probes and scrapes follow the values. */}}
{{- define "rdmawatch.checkExistingSecret" }}
  {{- $web := last . }}
  {{- with lookup "v1" "Secret" (first .).Release.Namespace $web.existing }}
    {{- $found := get (.data | default dict) "web.yml" | b64dec | fromYaml }}
    {{- if not $found.basic_auth_users }}
      {{- fail (printf "the Secret %s needs a web.yml with basic_auth_users" $web.existing) }}
    {{- end }}
    {{- $wanted := $web.config.tls_server_config | default dict }}
    {{- $has := $found.tls_server_config | default dict }}
    {{- if and $has (not $wanted) }}
      {{- fail (printf "web.yml in the Secret %s has tls_server_config, so set tls.secretName" $web.existing) }}
    {{- end }}
    {{- if and $has.client_ca_file (not $web.clientCA) }}
      {{- fail (printf "web.yml in the Secret %s has client_ca_file, so set tls.clientCASecret" $web.existing) }}
    {{- end }}
    {{- range $key, $value := $wanted }}
      {{- if ne (get $has $key | toString | trimPrefix "/etc/rdmawatch-web/") $value }}
        {{- fail (printf "web.yml in the Secret %s is the whole web config, so it needs tls_server_config: %s" $web.existing (toJson $wanted)) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* (list WEB PATH) */}}
{{- define "rdmawatch.probe" }}
{{- $web := first . }}
{{- if or $web.logins $web.clientCA -}}
# The kubelet has neither a login nor a certificate, so this asks the same route on the Unix socket.
# Debian's smallest image has perl, but no curl.
exec:
  command:
    - perl
    - -MIO::Socket::UNIX
    - -e
    - |
      $daemon = IO::Socket::UNIX->new($ARGV[0]) or die "$ARGV[0]: $!\n";
      print $daemon "GET $ARGV[1] HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
      @answer = <$daemon>;
      $answer[0] =~ m{^HTTP/\S+ 200 } or die $answer[-1] // "no answer\n";
    - /run/rdmawatch/rdmawatch.sock
    - {{ last . }}
{{- else -}}
httpGet: {path: {{ last . }}, port: metrics{{ if $web.certificate }}, scheme: HTTPS{{ end }}}
{{- end }}
timeoutSeconds: 5
{{- end }}
