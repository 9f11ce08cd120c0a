# Four weeks ahead on the real weekly CO2 of Mauna Loa, 1958 to 2001, which statsmodels ships.
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: co2
spec:
  data:
    uri: builtin:co2
  forecast:
    horizon: 4
  search:
    algorithm: pbil
    population: 12
    generations: 3
