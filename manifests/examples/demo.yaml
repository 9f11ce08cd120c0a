# A short search on a simulated fleet: nothing to download, and about a minute on two cores.
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: demo
spec:
  data:
    uri: builtin:fleet
  rul: {}
  search:
    population: 10
    generations: 3
    space:
      layers: {min: 2, max: 5}
      filters: {min: 2, max: 16}
      dense: {min: 10, max: 100, step: 10}
      batchSize: {values: [128]}
