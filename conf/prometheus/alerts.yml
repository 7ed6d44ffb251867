groups:
  - name: weft
    rules:
      - alert: WeftMasterDown
        expr: up{job="weft"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token."

      - alert: WeftNoWorkers
        expr: weft_workers - weft_workers_draining == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker takes work, so no job can run.

      - alert: WeftWorkersLost
        expr: increase(weft_workers_lost_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A worker went away without draining. The master's log names it.

      - alert: WeftJobsFailing
        expr: >
          sum without (state) (increase(weft_jobs_ended_total{state="failed"}[30m])) >= 3
          and
          sum without (state) (increase(weft_jobs_ended_total{state="failed"}[30m]))
          > 0.25 * sum without (state) (increase(weft_jobs_ended_total[30m]))
        labels: { severity: warning }
        annotations:
          summary: More than a quarter of the last half hour's jobs failed.

      - alert: WeftAttemptsFailing
        expr: >
          sum without (kind, state) (rate(weft_attempts_ended_total{state="failed"}[15m]))
          > 0.1 * sum without (kind, state) (rate(weft_attempts_ended_total[15m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than a tenth of task attempts fail. A worker may be unhealthy.

      - alert: WeftJobWaitingLong
        expr: weft_job_longest_queued_seconds > 1800
        labels: { severity: warning }
        annotations:
          summary: A job has been queued for half an hour. `weft job status` says why.

      - alert: WeftStateDiskLow
        expr: weft_state_free_bytes < 1024 * 1024 * 1024
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Less than 1 GiB is free for the master's state. It stops if the disk fills.
