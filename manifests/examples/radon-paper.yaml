# The set-up of Vasco-Carofilis et al. on weekly radon medians. As in the paper, candidates are
# judged on the test weeks and the whole series is decomposed at once, so the errors flatter.
# Set forecast.leakFree for honest ones. First: searchrun upload canfranc_weekly.csv
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: radon-paper
spec:
  preset: paper
  data:
    uri: s3://searchrun/datasets/canfranc_weekly.csv
  forecast:
    time: date
    value: radon_bq_m3
    model: stl-cnn
  search:
    algorithm: pbil
    population: 25
    generations: 10
  execution:
    candidatesPerJob: auto
