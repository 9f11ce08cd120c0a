{{- if not .Values.storage.existingSecret }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace "searchrun-storage" }}
apiVersion: v1
kind: Secret
metadata:
  name: searchrun-storage
  namespace: {{ .Release.Namespace }}
  annotations: {helm.sh/resource-policy: keep}
data:
  endpoint: {{ include "searchrun.minioEndpoint" . | b64enc }}
  bucket: {{ b64enc "searchrun" }}
  accessKey: {{ dig "data" "accessKey" (randAlphaNum 20 | b64enc) $earlier }}
  secretKey: {{ dig "data" "secretKey" (randAlphaNum 40 | b64enc) $earlier }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: searchrun-minio
  namespace: {{ .Release.Namespace }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.minio.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.minio.size }}}
---
apiVersion: v1
kind: Service
metadata:
  name: searchrun-minio
  namespace: {{ .Release.Namespace }}
spec:
  selector: {{- include "searchrun.labels" "minio" | nindent 4 }}
  ports:
    - {name: s3, port: 9000, targetPort: s3}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: searchrun-minio
  namespace: {{ .Release.Namespace }}
  labels: {{- include "searchrun.labels" "minio" | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "searchrun.labels" "minio" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "searchrun.labels" "minio" | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "searchrun.podSecurity" . | nindent 6 }}
      containers:
        - name: minio
          image: {{ include "searchrun.image" (list . "minio") }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          # To a single-drive MinIO, a folder is a bucket.
          command: [sh, -c, mkdir -p /volume/data/searchrun && exec minio server /volume/data]
          env:
            - name: MINIO_ROOT_USER
              valueFrom: {secretKeyRef: {name: searchrun-storage, key: accessKey}}
            - name: MINIO_ROOT_PASSWORD
              valueFrom: {secretKeyRef: {name: searchrun-storage, key: secretKey}}
          ports:
            - {name: s3, containerPort: 9000}
          readinessProbe:
            httpGet: {path: /minio/health/cluster, port: s3}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{- toYaml .Values.minio.resources | nindent 12 }}
          {{- include "searchrun.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: volume, mountPath: /volume}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: volume, persistentVolumeClaim: {claimName: searchrun-minio}}
        - {name: scratch, emptyDir: {}}
{{- end }}
