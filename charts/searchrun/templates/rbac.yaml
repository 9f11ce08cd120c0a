apiVersion: v1
kind: ServiceAccount
metadata:
  name: searchrun-operator
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: searchrun-leader
  namespace: {{ .Release.Namespace }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [searchrun-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: searchrun-leader
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: searchrun-leader}
subjects:
  - {kind: ServiceAccount, name: searchrun-operator, namespace: {{ .Release.Namespace }}}
{{- $all := .Values.operator.allNamespaces }}
{{- $kind := ternary "ClusterRole" "Role" $all }}
{{- range ternary (list "") (include "searchrun.namespaces" . | fromJsonArray) $all }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: searchrun-operator
  {{- with . }}
  namespace: {{ . }}
  {{- end }}
rules:
  - {apiGroups: [searchrun.dev], resources: [searchruns], verbs: [get, list, watch]}
  - {apiGroups: [searchrun.dev], resources: [searchruns/status], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [list, create]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  {{- with $.Values.trainer.serviceAccounts }}
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: {{ toJson . }}
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: searchrun-operator
  {{- with . }}
  namespace: {{ . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: searchrun-operator}
subjects:
  - {kind: ServiceAccount, name: searchrun-operator, namespace: {{ $.Release.Namespace }}}
{{- end }}
