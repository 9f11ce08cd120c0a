# Needs PyTorch and scikit-learn. On a cluster, `custom.image` would hold them and train.py.
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: digits
spec:
  custom:
    command: [python, train.py]
    epochs: 30
    genes:
      - {name: rate, min: 1e-4, max: 0.3, log: true}
      - {name: channels, type: integer, min: 2, max: 32, log: true}
      - {name: dropout, min: 0, max: 0.6}
      - {name: normalise, values: [false, true]}
      - {name: optimiser, values: [adam, sgd]}
      - {name: momentum, min: 0, max: 0.99, when: {optimiser: [sgd]}}
    objectives:
      - {name: loss}
  search:
    generations: 5
