# For `promtool test rules`. Each alert is seen to stay quiet, and to fire.
rule_files: [../../bazel/chart/rules.yaml]
tests:
  - name: the last replica goes
    interval: 1m
    input_series:
      - {series: 'up{job="erun-status", instance="a"}', values: 0x30}
      - {series: 'up{job="erun-status", instance="b"}', values: 1x9 0x20}
    alert_rule_test:
      - {alertname: ErunStatusDown, eval_time: 14m}
      - alertname: ErunStatusDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No erun-status replica answers.}

  - name: callers' mistakes are no failures, but the server's are
    interval: 1m
    input_series:
      - {series: 'erun_status_requests_total{job="erun-status", code="OK"}', values: 0+50x60}
      - {series: 'erun_status_requests_total{job="erun-status", code="NOT_FOUND"}', values: 0+50x60}
      - {series: 'erun_status_requests_total{job="erun-status", code="INTERNAL_SERVER_ERROR"}', values: 0x30 10+10x30}
    alert_rule_test:
      - {alertname: ErunStatusFailing, eval_time: 35m}
      - alertname: ErunStatusFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 5% of erun-status's calls fail. Its log has the cause, which is usually the database.

  - name: one replica that can count is enough
    interval: 1m
    input_series:
      - {series: 'erun_status_census_up{job="erun-status", instance="a"}', values: 0x40}
      - {series: 'erun_status_census_up{job="erun-status", instance="b"}', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: ErunStatusCannotCount, eval_time: 25m}
      - alertname: ErunStatusCannotCount
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No erun-status replica can count the sessions and environments, so the alerts on them are blind.

  - name: a retry is no loss
    interval: 1m
    input_series:
      - {series: 'erun_status_notifications_total{job="erun-status", kind="ntfy", outcome="failed"}', values: 0+1x100}
      - {series: 'erun_status_notifications_total{job="erun-status", kind="ntfy", outcome="dropped"}', values: 0x20 1x80}
    alert_rule_test:
      - {alertname: ErunStatusNotificationsLost, eval_time: 20m}
      - alertname: ErunStatusNotificationsLost
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, kind: ntfy}
            exp_annotations:
              summary: erun-status gave up on ntfy notifications. `erun-status notify list` says whose, and why.
      - {alertname: ErunStatusNotificationsLost, eval_time: 90m}

  - name: two replicas raise one alert, which names the environment
    interval: 1m
    input_series:
      - series: 'erun_status_environments{job="erun-status", instance="a", tenant="acme", environment="dev", state="deploy-failed"}'
        values: 1x30
      - series: 'erun_status_environments{job="erun-status", instance="b", tenant="acme", environment="dev", state="deploy-failed"}'
        values: 1x30
      - series: 'erun_status_environments{job="erun-status", instance="a", tenant="acme", environment="qa", state="deploy-failed"}'
        values: 0x30
    alert_rule_test:
      - {alertname: ErunDeployFailed, eval_time: 10m}
      - alertname: ErunDeployFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: acme, environment: dev}
            exp_annotations: {summary: An environment's deploy has failed. The board says why.}

  - name: half may be silent, but no more
    interval: 1m
    input_series:
      - {series: 'erun_status_environments{job="erun-status", instance="a", state="running"}', values: 2x20 1x30}
      - {series: 'erun_status_environments{job="erun-status", instance="a", state="unknown"}', values: 2x20 3x30}
      - {series: 'erun_status_silent_environments{job="erun-status", instance="a"}', values: 2x20 3x30}
    alert_rule_test:
      - {alertname: ErunEnvironmentsSilent, eval_time: 30m}
      - alertname: ErunEnvironmentsSilent
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Over half of the environments are silent. Unless their machines are off, check the uplinks' route and tokens.

  - name: a wait grows past four hours
    interval: 1m
    input_series:
      - {series: 'erun_status_oldest_wait_seconds{job="erun-status", instance="a"}', values: 14100+60x10}
    alert_rule_test:
      - {alertname: ErunAgentWaiting, eval_time: 5m}
      - alertname: ErunAgentWaiting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: An agent has waited on a person for over four hours.}
