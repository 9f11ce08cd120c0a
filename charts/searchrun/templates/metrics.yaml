apiVersion: v1
kind: Service
metadata:
  name: searchrun-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "searchrun.labels" "operator" | nindent 4 }}
spec:
  selector: {{- include "searchrun.labels" "operator" | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- if .Values.metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: searchrun-operator
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels: {{- include "searchrun.labels" "operator" | nindent 6 }}
  endpoints:
    # `namespace` is the run's, not the operator's.
    - {port: http, path: /metrics, honorLabels: true}
{{- end }}
