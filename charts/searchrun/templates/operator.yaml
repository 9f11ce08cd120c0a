{{- $settings := dict
  "namespaces" (ternary list (include "searchrun.namespaces" . | fromJsonArray) .Values.operator.allNamespaces)
  "ownNamespace" .Release.Namespace
  "endpoints" (include "searchrun.endpoints" . | fromJsonArray)
  "secretName" (include "searchrun.secretName" .)
  "image" (include "searchrun.image" (list . "trainer"))
  "gpuImage" (include "searchrun.image" (list . "trainer-cuda"))
  "launcherImage" (include "searchrun.image" (list . "operator"))
  "imagePullPolicy" .Values.images.pullPolicy
  "imagePullSecrets" .Values.images.pullSecrets
  "serviceAccounts" (.Values.trainer.serviceAccounts | default list)
  "allowedKeys" (.Values.trainer.allowedKeys | default list)
  "tokenAudience" (include "searchrun.tokenAudience" .)
  "gpus" (int .Values.trainer.gpus)
  "memory" .Values.trainer.memory
  "parallelism" (int .Values.trainer.parallelism)
  "gpuResource" .Values.trainer.gpuResource
  "keepJobsSeconds" (int .Values.trainer.keepJobsSeconds)
  "address" "0.0.0.0"
  "port" 8080
-}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: searchrun-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "searchrun.labels" "operator" | nindent 4 }}
spec:
  # The operator keeps no state, so a gap between two Pods loses nothing. If two overlap, the one
  # that holds the Lease works.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "searchrun.labels" "operator" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "searchrun.labels" "operator" | nindent 8 }}
    spec:
      serviceAccountName: searchrun-operator
      {{- include "searchrun.podSecurity" . | nindent 6 }}
      containers:
        - name: operator
          image: {{ include "searchrun.image" (list . "operator") }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          env:
            - name: SEARCHRUN_SETTINGS
              value: |
                {{- toPrettyJson $settings | nindent 16 }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          resources: {{- toYaml .Values.operator.resources | nindent 12 }}
          {{- include "searchrun.containerSecurity" . | nindent 10 }}
