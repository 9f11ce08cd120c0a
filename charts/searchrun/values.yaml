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
  # The service accounts that a run may name, each in the run's own namespace. Whoever can create a
  # SearchRun there gets all that a cloud or a vault grants them.
  serviceAccounts: []
  # The labels and annotations with a prefix that a run may set; `*` stands for any text. Many such
  # keys make a controller hand out an identity, a network or a container.
  allowedKeys:
    - sidecar.istio.io/inject
    - linkerd.io/inject
    - cluster-autoscaler.kubernetes.io/safe-to-evict
    - karpenter.sh/do-not-disrupt
    - prometheus.io/*
    - app.kubernetes.io/*

metrics:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false

storage:
  # A Secret with endpoint, bucket and credentials, as docs/cluster.md lists them. The bucket must
  # exist. If empty, the chart runs a MinIO of its own.
  existingSecret: ""
  # The S3 and STS endpoints that the operator may contact, besides those of the Secret above.
  allowedEndpoints: []
  # Of the web-identity tokens. Never one that the API server accepts.
  tokenAudience: sts.amazonaws.com

minio:
  # The volume and the credentials are kept when the chart is uninstalled.
  size: 20Gi
  # The cluster's default if empty.
  storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 2Gi}
