# For promtool test rules: every alert, firing and not. A case with no exp_alerts expects none.
rule_files: [../../etc/prometheus/reservectl.rules.yml]
evaluation_interval: 1m

tests:
  - name: a job of another name is not ours
    interval: 1m
    input_series:
      - {series: 'up{job="node"}', values: 0x30}
      - {series: 'up{job="reservectl"}', values: _x20 1x10}
    alert_rule_test:
      - {alertname: ReservectlWebDown, eval_time: 15m}
      - {alertname: ReservectlNotScraped, eval_time: 14m}
      - alertname: ReservectlNotScraped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: reservectl}
            exp_annotations:
              summary: Prometheus has no target in the job reservectl
              description: Add reserve-web to scrape_configs, under that job name.
      - {alertname: ReservectlNotScraped, eval_time: 20m}

  - name: a server that stays down, and one that is restarted
    interval: 1m
    input_series:
      - {series: 'up{job="reservectl", instance="a"}', values: 1 0x9}
      - {series: 'up{job="reservectl", instance="b"}', values: 1 0 0 1x7}
    alert_rule_test:
      - {alertname: ReservectlWebDown, eval_time: 5m}
      - alertname: ReservectlWebDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: reservectl, instance: a}
            exp_annotations:
              summary: reserve-web at a gives no metrics
              description: It is down, or refuses the token. Jobs are still steered.

  - name: without slurmctld there is one alert, not two
    interval: 1m
    input_series:
      - {series: 'reservectl_slurm_up{instance="a"}', values: 1 0x19}
      - {series: 'reservectl_last_sync_age_seconds{instance="a"}', values: 0+60x20}
      - {series: 'reservectl_slurm_up{instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: ReservectlSlurmDown, eval_time: 5m}
      - alertname: ReservectlSlurmDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: slurmctld does not answer a
              description: After an upgrade of Slurm, look in its log for a plugin that was not rebuilt.
      - {alertname: ReservectlSyncStale, eval_time: 20m}

  - name: a watcher that has stopped, one that never ran, and one that runs
    interval: 1m
    input_series:
      - {series: 'reservectl_last_sync_age_seconds{instance="a"}', values: 0+60x11}
      - {series: 'reservectl_last_sync_age_seconds{instance="b"}', values: Inf Inf Inf Inf Inf Inf 3x5}
      - {series: 'reservectl_last_sync_age_seconds{instance="c"}', values: 300x11}
      - {series: 'reservectl_slurm_up{instance="a"}', values: 1x11}
      - {series: 'reservectl_slurm_up{instance="b"}', values: 1x11}
      - {series: 'reservectl_slurm_up{instance="c"}', values: 1x11}
    alert_rule_test:
      - alertname: ReservectlSyncStale
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations:
              summary: No sync has finished at b for over five minutes
              description: See that reservectl-sync runs, then run reservectl check.
      - {alertname: ReservectlSyncStale, eval_time: 10m}
      - alertname: ReservectlSyncStale
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: No sync has finished at a for over five minutes
              description: See that reservectl-sync runs, then run reservectl check.

  - name: a burst of refusals, a few on a high total, and a total that starts again
    interval: 1m
    input_series:
      - {series: 'reservectl_gate_refusals_total{instance="a"}', values: 0x70 25x70}
      - {series: 'reservectl_gate_refusals_total{instance="b"}', values: 900x70 905x70}
      - {series: 'reservectl_gate_refusals_total{instance="c"}', values: 900x70 0x70}
    alert_rule_test:
      - {alertname: ReservectlGateRefusesOften, eval_time: 70m}
      - alertname: ReservectlGateRefusesOften
        eval_time: 71m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The gate has refused 25 starts in an hour
              description: Jobs are not being steered. Read the gate's log, and run reservectl check.
      - {alertname: ReservectlGateRefusesOften, eval_time: 135m}

  - name: jobs wait for a team's nodes (a), for the pool too (b), and where there are no teams (c)
    interval: 1m
    input_series:
      - {series: 'reservectl_team_jobs_kept_waiting{instance="a", team="vision"}', values: 2x10}
      - {series: 'reservectl_team_jobs_kept_waiting{instance="a", team="speech"}', values: 0x10}
      - {series: 'reservectl_jobs_kept_waiting{instance="a"}', values: 2x10}
      - {series: 'reservectl_team_jobs_kept_waiting{instance="b", team="guests"}', values: 0x4 1x5}
      - {series: 'reservectl_jobs_kept_waiting{instance="b"}', values: 3x10}
      - {series: 'reservectl_jobs_kept_waiting{instance="c"}', values: 1x10}
    alert_rule_test:
      - {alertname: ReservectlTeamKeptWaiting, eval_time: 9m}
      - alertname: ReservectlTeamKeptWaiting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, team: vision}
            exp_annotations:
              summary: Jobs wait although vision's nodes have room
              description: reservectl check gives the cause.
      - {alertname: ReservectlPoolKeptWaiting, eval_time: 9m}
      - alertname: ReservectlPoolKeptWaiting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: &pool
              summary: Jobs wait although the unreserved nodes have room
              description: reservectl check gives the cause.
          - exp_labels: {severity: warning, instance: c}
            exp_annotations: *pool

  - name: a short job outstays max_time
    interval: 1m
    input_series:
      - {series: 'reservectl_team_short_jobs_overdue{team="vision"}', values: 1x5}
      - {series: 'reservectl_team_short_jobs_overdue{team="speech"}', values: 1x3 0x2}
    alert_rule_test:
      - {alertname: ReservectlShortJobOverdue, eval_time: 4m}
      - alertname: ReservectlShortJobOverdue
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, team: vision}
            exp_annotations:
              summary: vision has waited longer than max_time for a short job to leave its nodes
              description: reservectl check names the job.

  - name: a node that stays down, and one that reboots
    interval: 1m
    input_series:
      - {series: 'reservectl_team_gpus_down{team="vision"}', values: 4x30}
      - {series: 'reservectl_team_gpus_down{team="speech"}', values: 8x15 0x14}
    alert_rule_test:
      - {alertname: ReservectlTeamGpusDown, eval_time: 29m}
      - alertname: ReservectlTeamGpusDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, team: vision}
            exp_annotations:
              summary: vision has 4 of its GPUs out of service
              description: reservectl list names the nodes. Repair them, or use reservectl replace.
