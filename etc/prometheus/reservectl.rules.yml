# Alerts for reserve-web's metrics. docs/monitoring.md says what to do about each.
# The first two need the scrape job to be named reservectl.
groups:
  - name: reservectl
    rules:
      - alert: ReservectlNotScraped
        expr: absent(up{job="reservectl"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus has no target in the job reservectl
          description: Add reserve-web to scrape_configs, under that job name.

      - alert: ReservectlWebDown
        expr: up{job="reservectl"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: reserve-web at {{ $labels.instance }} gives no metrics
          description: It is down, or refuses the token. Jobs are still steered.

      - alert: ReservectlSlurmDown
        expr: reservectl_slurm_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: slurmctld does not answer {{ $labels.instance }}
          description: After an upgrade of Slurm, look in its log for a plugin that was not rebuilt.

      # No sync can finish without slurmctld, which has its own alert.
      - alert: ReservectlSyncStale
        expr: reservectl_last_sync_age_seconds > 300 and reservectl_slurm_up == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No sync has finished at {{ $labels.instance }} for over five minutes
          description: See that reservectl-sync runs, then run reservectl check.

      # A job that is misplaced by a change at the moment of its start is normal.
      - alert: ReservectlGateRefusesOften
        expr: increase(reservectl_gate_refusals_total[1h]) > 10
        labels: {severity: warning}
        annotations:
          summary: The gate has refused {{ $value | printf "%.0f" }} starts in an hour
          description: Jobs are not being steered. Read the gate's log, and run reservectl check.

      - alert: ReservectlTeamKeptWaiting
        expr: reservectl_team_jobs_kept_waiting > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jobs wait although {{ $labels.team }}'s nodes have room
          description: reservectl check gives the cause.

      - alert: ReservectlShortJobOverdue
        expr: reservectl_team_short_jobs_overdue > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.team }} has waited longer than max_time for a short job to leave its nodes"
          description: reservectl check names the job.

      - alert: ReservectlPoolKeptWaiting
        expr: >-
          reservectl_jobs_kept_waiting
          - (sum without (team) (reservectl_team_jobs_kept_waiting) or 0 * reservectl_jobs_kept_waiting)
          > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jobs wait although the unreserved nodes have room
          description: reservectl check gives the cause.

      - alert: ReservectlTeamGpusDown
        expr: reservectl_team_gpus_down > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.team }} has {{ $value }} of its GPUs out of service"
          description: reservectl list names the nodes. Repair them, or use reservectl replace.

      # The offset keeps a team that is younger than three days out.
      - alert: ReservectlTeamGpusUnused
        expr: >-
          max_over_time(reservectl_team_gpus_used[3d]) == 0
          and min_over_time(reservectl_team_gpus_held[3d]) > 0
          and reservectl_team_gpus_held offset 3d
          and reservectl_team_gpus_idle > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.team }} has used none of its GPUs for three days"
          description: Ask its leads to lend or release the nodes.
