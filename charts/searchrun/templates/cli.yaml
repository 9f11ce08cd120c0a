{{- range include "searchrun.namespaces" . | fromJsonArray }}
---
# Tells `searchrun trials` and `searchrun upload` where this namespace's runs are stored.
apiVersion: v1
kind: ConfigMap
metadata:
  name: searchrun
  namespace: {{ . }}
data:
  secretName: {{ include "searchrun.secretName" $ }}
  tokenAudience: {{ include "searchrun.tokenAudience" $ | quote }}
{{- end }}
