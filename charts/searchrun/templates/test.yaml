{{- $secret := lookup "v1" "Secret" .Release.Namespace (include "searchrun.secretName" .) }}
{{- $account := dig "data" "serviceAccount" "" $secret | b64dec | trim -}}
apiVersion: v1
kind: Pod
metadata:
  name: searchrun-test
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- include "searchrun.podSecurity" . | nindent 2 }}
  containers:
    - name: test
      image: {{ include "searchrun.image" (list . "operator") }}
      imagePullPolicy: {{ .Values.images.pullPolicy }}
      command: [python, -m, searchrun.cluster.self_test]
      env:
        {{- range list "endpoint" "bucket" "accessKey" "secretKey" "sessionToken" "region" "ca" "stsEndpoint" "roleArn" }}
        - name: SEARCHRUN_S3_{{ snakecase . | upper }}
          valueFrom:
            secretKeyRef: {name: {{ include "searchrun.secretName" $ }}, key: {{ . }}, optional: true}
        {{- end }}
      {{- if $account }}
        - {name: SEARCHRUN_S3_TOKEN_FILE, value: /var/run/secrets/searchrun/token}
      volumeMounts:
        - {name: token, mountPath: /var/run/secrets/searchrun, readOnly: true}
      {{- end }}
      resources: {{- toYaml .Values.operator.resources | nindent 8 }}
      {{- include "searchrun.containerSecurity" . | nindent 6 }}
  {{- if $account }}
  serviceAccountName: {{ $account | quote }}
  volumes:
    - name: token
      projected:
        sources:
          - serviceAccountToken: {path: token, audience: {{ include "searchrun.tokenAudience" . | quote }}}
  {{- end }}
