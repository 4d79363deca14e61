groups:
  - name: erun-status
    rules:
      - alert: ErunStatusDown
        expr: absent(up{job="erun-status"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No erun-status replica answers.
      - alert: ErunStatusFailing
        expr: >-
          sum(rate(erun_status_requests_total{job="erun-status", code=~"INTERNAL.*|UNAVAILABLE"}[5m]))
          / sum(rate(erun_status_requests_total{job="erun-status"}[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over 5% of erun-status's calls fail. Its log has the cause, which is usually the database.
