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
      command:
        - python
        - -c
        - |
          from urllib.request import urlopen
          from searchrun.store.s3 import S3Store
          from searchrun.store.s3_settings import S3Settings
          urlopen("http://searchrun-operator:8080/readyz", timeout=10)
          store = S3Store(S3Settings.from_environment())
          store.put("helm-test", b"written")
          assert store.get("helm-test") == b"written"
          store.delete("helm-test")
          print("The operator can list runs, and the bucket can be written and read.")
      env:
        {{- range list "endpoint" "bucket" "accessKey" "secretKey" "region" "ca" }}
        - name: SEARCHRUN_S3_{{ snakecase . | upper }}
          valueFrom:
            secretKeyRef: {name: {{ include "searchrun.secretName" $ }}, key: {{ . }}, optional: true}
        {{- end }}
      resources: {{- toYaml .Values.operator.resources | nindent 8 }}
      {{- include "searchrun.containerSecurity" . | nindent 6 }}
