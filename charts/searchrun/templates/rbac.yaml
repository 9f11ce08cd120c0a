apiVersion: v1
kind: ServiceAccount
metadata:
  name: searchrun-operator
  namespace: {{ .Release.Namespace }}
{{- range include "searchrun.namespaces" . | fromJsonArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: searchrun-operator
  namespace: {{ . }}
rules:
  - {apiGroups: [searchrun.dev], resources: [searchruns], verbs: [get, list, watch]}
  - {apiGroups: [searchrun.dev], resources: [searchruns/status], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [list, create]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: searchrun-operator
  namespace: {{ . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: searchrun-operator}
subjects:
  - {kind: ServiceAccount, name: searchrun-operator, namespace: {{ $.Release.Namespace }}}
{{- end }}
