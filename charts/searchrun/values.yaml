images:
  # No image is published: build them with `make images` and say here where you put them.
  registry: localhost
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of pull Secrets, in the release's namespace and in each watched one.
  pullSecrets: []

operator:
  # Namespaces whose SearchRuns are run, besides the release's. Each needs its own storage Secret.
  namespaces: []
  # Watch every namespace instead. The operator can then read any Secret of the cluster.
  allNamespaces: false
  resources:
    requests: {cpu: 50m, memory: 160Mi}
    limits: {memory: 512Mi}

# What a SearchRun gets if its `execution` does not say.
trainer:
  # GPUs for each trial's Job. Set 0 on a cluster without GPUs.
  gpus: 1
  gpuResource: nvidia.com/gpu
  memory: 4Gi
  parallelism: 4
  # How long an ended Job stays, for its logs.
  keepJobsSeconds: 600

metrics:
  # Needs the Prometheus operator's CRDs.
  serviceMonitor: false

storage:
  # A Secret with endpoint, bucket, accessKey, secretKey and optionally region and ca. The bucket must
  # exist. If empty, the chart runs a MinIO of its own.
  existingSecret: ""
  # The S3 endpoints that the operator may contact, besides that of the Secret above.
  allowedEndpoints: []

minio:
  # The volume and the credentials are kept when the chart is uninstalled.
  size: 20Gi
  # The cluster's default if empty.
  storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 2Gi}
