{{- if .Values.metrics.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: searchrun-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "searchrun.labels" "operator" | nindent 4 }}
    grafana_dashboard: "1"
data:
  searchrun.json: |
    {{- .Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
