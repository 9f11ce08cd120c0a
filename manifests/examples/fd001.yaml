# Remaining useful life on NASA's C-MAPSS FD001, with every default.
# Put each file into the bucket first: searchrun upload train_FD001.txt
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: fd001
spec:
  data:
    uri: s3://searchrun/datasets/train_FD001.txt
    testUri: s3://searchrun/datasets/test_FD001.txt
    testLabelsUri: s3://searchrun/datasets/RUL_FD001.txt
  rul:
    cap: 125
