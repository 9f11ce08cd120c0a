{{- define "searchrun.image" -}}
{{- $root := index . 0 -}}
{{ $root.Values.images.registry }}/searchrun-{{ index . 1 }}:{{ $root.Values.images.tag | default $root.Chart.AppVersion }}
{{- end }}

{{- define "searchrun.labels" -}}
app.kubernetes.io/name: searchrun
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "searchrun.namespaces" -}}
{{ prepend .Values.operator.namespaces .Release.Namespace | uniq | toJson }}
{{- end }}

{{- define "searchrun.secretName" -}}
{{ .Values.storage.existingSecret | default "searchrun-storage" }}
{{- end }}

{{/* `helm upgrade --reuse-values` has none. */}}
{{- define "searchrun.tokenAudience" -}}
{{ .Values.storage.tokenAudience | default "sts.amazonaws.com" }}
{{- end }}

{{- define "searchrun.minioEndpoint" -}}
http://searchrun-minio.{{ .Release.Namespace }}.svc:9000
{{- end }}

{{/* The administrator's own Secret is trusted as it reads at install time. */}}
{{- define "searchrun.endpoints" -}}
{{- $endpoints := .Values.storage.allowedEndpoints }}
{{- if not .Values.storage.existingSecret }}
  {{- $endpoints = append $endpoints (include "searchrun.minioEndpoint" .) }}
{{- else }}
  {{- $secret := lookup "v1" "Secret" .Release.Namespace .Values.storage.existingSecret }}
  {{- range list "endpoint" "stsEndpoint" }}
    {{- with dig "data" . "" $secret }}
      {{- $endpoints = append $endpoints (b64dec . | trim) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not $endpoints }}
  {{- fail (printf "cannot read the endpoint of Secret %s; create it first, or set storage.allowedEndpoints" .Values.storage.existingSecret) }}
{{- end }}
{{- uniq $endpoints | toJson }}
{{- end }}

{{- define "searchrun.podSecurity" -}}
enableServiceLinks: false
{{- with .Values.images.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "searchrun.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
