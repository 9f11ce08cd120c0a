{{- if .Values.metrics.alerts }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: searchrun
  namespace: {{ .Release.Namespace }}
  labels: {{- include "searchrun.labels" "operator" | nindent 4 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | trim | nindent 2 }}
{{- end }}
