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
      - alert: ErunStatusCannotCount
        expr: max(erun_status_census_up{job="erun-status"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No erun-status replica can count the sessions and environments, so the alerts on them are blind.
      - alert: ErunStatusNotificationsLost
        expr: sum by (kind) (increase(erun_status_notifications_total{job="erun-status", outcome=~"rejected|dropped"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: erun-status gave up on {{ $labels.kind }} notifications. `erun-status notify list` says whose, and why.
  # Every replica counts the same things, so these take the maximum. They name the
  # environment if the servers have --metrics-by-environment.
  - name: erun-environments
    rules:
      - alert: ErunDeployFailed
        expr: max by (tenant, environment) (erun_status_environments{job="erun-status", state="deploy-failed"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An environment's deploy has failed. The board says why.
      - alert: ErunEnvironmentsSilent
        expr: >-
          max(sum by (instance) (erun_status_silent_environments{job="erun-status"}))
          / max(sum by (instance) (erun_status_environments{job="erun-status"})) > 0.5
        for: 15m
        labels:
          severity: info
        annotations:
          summary: Over half of the environments are silent. Unless their machines are off, check the uplinks' route and tokens.
      - alert: ErunAgentWaiting
        expr: max by (tenant, environment) (erun_status_oldest_wait_seconds{job="erun-status"}) > 4 * 3600
        labels:
          severity: info
        annotations:
          summary: An agent has waited on a person for over four hours.
