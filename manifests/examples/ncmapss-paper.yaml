# Mo and Iacca's set-up on N-CMAPSS DS02, for a GPU cluster. As in the paper, training and
# validation share engines, so only the test error says how a model does on another engine.
# Put the file into the bucket first: searchrun upload N-CMAPSS_DS02-006.h5
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: ncmapss-paper
spec:
  preset: paper
  data:
    uri: s3://searchrun/datasets/N-CMAPSS_DS02-006.h5
  rul: {}
  search:
    algorithm: nsga2
    population: 20
    generations: 10
    # The paper's reference point. Its hypervolumes are 169 times status.hypervolume.
    reference: {error: 13, parameters: 130000}
  evaluation:
    strategy: hybrid
    epochs: 30
    shortEpochs: 15
    scoreThreshold: 50000
  execution:
    gpus: 1
    parallelism: 4
    candidatesPerJob: auto
    podTemplate:
      resources:
        limits: {memory: 16Gi}
