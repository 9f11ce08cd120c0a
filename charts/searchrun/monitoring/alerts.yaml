groups:
  - name: searchrun
    rules:
      - alert: SearchRunNoOperator
        expr: absent(searchrun_leader == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No SearchRun operator is working, so no run makes progress.
      - alert: SearchRunOperatorErrors
        expr: rate(searchrun_reconcile_errors_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The SearchRun operator's passes keep failing. Its log says why.
      - alert: SearchRunWaits
        expr: >-
          count by (namespace, run)
          (searchrun_info{phase!~"Succeeded|Failed|Suspended", reason!~"|Queued"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "SearchRun {{ $labels.namespace }}/{{ $labels.run }} has been held up for half an hour."
      - alert: SearchRunFailed
        expr: max by (namespace, run, reason) (searchrun_info{phase="Failed"})
        labels: {severity: info}
        annotations:
          summary: "SearchRun {{ $labels.namespace }}/{{ $labels.run }} has failed: {{ $labels.reason }}."
