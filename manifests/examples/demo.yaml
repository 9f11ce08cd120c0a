# A short search on a simulated fleet: nothing to download, and under a minute on two cores.
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: demo
spec:
  data:
    uri: builtin:fleet
  rul: {}
  search:
    generations: 4
