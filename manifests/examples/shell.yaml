# A custom trainer in a shell script: gradient descent on (x - 3)^2, with a checkpoint, so that
# SearchRun can stop it early and carry on later.
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: shell
spec:
  custom:
    image: docker.io/library/busybox:1.37
    command:
      - sh
      - -ec
      - |
        x=$(cat "$SEARCHRUN_CHECKPOINT/x" 2>/dev/null || echo 0)
        for epoch in $(seq $((SEARCHRUN_EPOCH + 1)) "$SEARCHRUN_STOP_EPOCH"); do
          x=$(awk "BEGIN { print $x - $SEARCHRUN_GENE_RATE * 2 * ($x - 3) }")
          echo "{\"loss\": $(awk "BEGIN { print ($x - 3) * ($x - 3) }")}" >> "$SEARCHRUN_REPORT"
        done
        echo "$x" | tee "$SEARCHRUN_CHECKPOINT/x" > "$SEARCHRUN_ARTIFACTS/x"
    epochs: 10
    genes:
      - {name: rate, min: 0.001, max: 0.9, log: true}
    objectives:
      - {name: loss}
  search:
    population: 6
    generations: 3
  execution:
    candidatesPerJob: auto
    gpus: 0
