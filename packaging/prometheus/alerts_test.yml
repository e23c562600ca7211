# promtool test rules alerts_test.yml. In each case `bad` must fire, and `good` and `roomy` must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'sparkdirs_filesystem_size_bytes{instance="bad",mountpoint="/data"}', values: 100x500 }
      - { series: 'sparkdirs_filesystem_free_bytes{instance="bad",mountpoint="/data"}', values: 9x500 }
      - { series: 'sparkdirs_filesystem_size_bytes{instance="good",mountpoint="/data"}', values: 100x500 }
      - { series: 'sparkdirs_filesystem_free_bytes{instance="good",mountpoint="/data"}', values: 11x500 }
      - { series: 'sparkdirs_oldest_orphan_age_seconds{instance="bad",root="/data"}', values: 90000+60x500 }
      - { series: 'sparkdirs_oldest_orphan_age_seconds{instance="good",root="/data"}', values: 90000x60 0x440 }
      - { series: 'sparkdirs_bytes{instance="bad",root="/a",verdict="unknown"}', values: 3e10x500 }
      - { series: 'sparkdirs_bytes{instance="bad",root="/b",verdict="unknown"}', values: 3e10x500 }
      - { series: 'sparkdirs_bytes{instance="good",root="/a",verdict="in-use"}', values: 9e10x500 }
      - { series: 'sparkdirs_last_clean_success{instance="bad"}', values: 0x500 }
      - { series: 'sparkdirs_last_clean_success{instance="good"}', values: 0x60 1x440 }
      - { series: 'sparkdirs_last_clean_timestamp_seconds{instance="bad"}', values: 0x500 }
      - { series: 'sparkdirs_last_clean_timestamp_seconds{instance="good"}', values: 0+60x500 }
      - { series: 'sparkdirs_until_free_met{instance="bad",root="/data"}', values: 0x500 }
      - { series: 'sparkdirs_oldest_orphan_age_seconds{instance="roomy",root="/data"}', values: 90000+60x500 }
      - { series: 'sparkdirs_until_free_met{instance="roomy",root="/data"}', values: 1x500 }
      - { series: 'sparkdirs_blocked_directories{instance="bad"}', values: 3x500 }
      - { series: 'sparkdirs_blocked_directories{instance="good"}', values: 3x60 0x440 }
      - { series: 'sparkdirs_scan_timestamp_seconds{instance="bad"}', values: 0x500 }
      - { series: 'sparkdirs_scan_timestamp_seconds{instance="gone"}', values: 0+60x10 stale }
      - { series: 'sparkdirs_scan_timestamp_seconds{instance="good"}', values: 0+60x500 }
      - { series: 'sparkdirs_watch_last_live_removal_timestamp_seconds{instance="bad"}', values: 0x200 12000x300 }
      - { series: 'sparkdirs_watch_last_live_removal_timestamp_seconds{instance="good"}', values: 0x500 }
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="bad"}', values: 0x500 }
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="good"}', values: 0+60x500 }
    alert_rule_test:
      - eval_time: 202m
        alertname: SparkLiveDirectoryRemoved
        exp_alerts:
          - exp_labels: { severity: critical, instance: bad }
            exp_annotations: { summary: "A process on bad removed a running Spark job's directory. The log of `sparkdirs watch` names it." }
      - { eval_time: 5h, alertname: SparkLiveDirectoryRemoved, exp_alerts: [] }
      - eval_time: 4m
        alertname: SparkdirsWatchNotRunning
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "`sparkdirs watch` has stopped on bad, so nothing is stamped or guarded." }
      - { eval_time: 0m, alertname: SparkScratchDiskAlmostFull, exp_alerts: [] }
      - eval_time: 1m
        alertname: SparkScratchDiskAlmostFull
        exp_alerts:
          - exp_labels: { severity: critical, instance: bad, mountpoint: /data }
            exp_annotations: { summary: "/data on bad has under 10% free. Run `sparkdirs`." }
      - eval_time: 3h
        alertname: SparkOrphansNotReclaimed
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, root: /data }
            exp_annotations: { summary: "Orphans under /data on bad are not being deleted." }
      - eval_time: 7h
        alertname: SparkScratchUnexplained
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "Over 50 GiB on bad cannot be judged. Run `sparkdirs doctor`." }
      - eval_time: 4h
        alertname: SparkdirsCleanFailing
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "`sparkdirs clean` keeps failing on bad." }
      - eval_time: 5h
        alertname: SparkdirsCleanNotRunning
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "`sparkdirs clean` has not run on bad for four hours." }
      - eval_time: 7h
        alertname: SparkdirsReclaimingBlocked
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "Something keeps `sparkdirs` from judging scratch on bad. Run `sparkdirs doctor`." }
      - eval_time: 5h
        alertname: SparkdirsNotReporting
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "bad has given no new `sparkdirs` figures for four hours." }
          - exp_labels: { severity: warning, instance: gone }
            exp_annotations: { summary: "gone has given no new `sparkdirs` figures for four hours." }
  - interval: 1m
    input_series:
      - { series: 'sparkdirs_watch_filesystem_seconds_to_full{instance="bad",mountpoint="/data"}', values: 5000x9 800-60x10 }
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="bad"}', values: 0+60x20 }
      - { series: 'sparkdirs_watch_filesystem_seconds_to_full{instance="roomy",mountpoint="/data"}', values: 5000x20 }
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="roomy"}', values: 0+60x20 }
      - { series: 'sparkdirs_watch_filesystem_seconds_to_full{instance="stopped",mountpoint="/data"}', values: 100x20 }
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="stopped"}', values: 0x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: SparkScratchDiskFillingFast, exp_alerts: [] }
      - eval_time: 11m
        alertname: SparkScratchDiskFillingFast
        exp_alerts:
          - exp_labels: { severity: critical, instance: bad, mountpoint: /data }
            exp_annotations: { summary: "/data on bad will be full within 15 minutes. Run `sparkdirs top`." }
  - interval: 1m
    input_series:
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="bad"}', values: 0+60x30 }
      - { series: 'sparkdirs_watch_filesystem_seconds_to_full{instance="bad",mountpoint="/data"}', values: 5000x4 25 }
      - { series: 'sparkdirs_filesystem_size_bytes{instance="bad",mountpoint="/data"}', values: 100x30 }
      - { series: 'sparkdirs_filesystem_free_bytes{instance="bad",mountpoint="/data"}', values: 40x30 }
      - { series: 'sparkdirs_watch_healthy{instance="bad"}', values: 0x30 }
      - { series: 'sparkdirs_watch_last_guard_step_timestamp_seconds{instance="bad",action="stop"}', values: _x4 290x25 }
      - { series: 'sparkdirs_watch_timestamp_seconds{instance="roomy"}', values: 0+60x30 }
      - { series: 'sparkdirs_watch_filesystem_seconds_to_full{instance="roomy",mountpoint="/data"}', values: 5000x4 25 }
      - { series: 'sparkdirs_filesystem_size_bytes{instance="roomy",mountpoint="/data"}', values: 100x30 }
      - { series: 'sparkdirs_filesystem_free_bytes{instance="roomy",mountpoint="/data"}', values: 90x30 }
      - { series: 'sparkdirs_watch_healthy{instance="roomy"}', values: 1x30 }
      - { series: 'sparkdirs_watch_last_guard_step_timestamp_seconds{instance="roomy",action="collect"}', values: 290x30 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SparkScratchDiskAboutToFill, exp_alerts: [] }
      - eval_time: 5m
        alertname: SparkScratchDiskAboutToFill
        exp_alerts:
          - exp_labels: { severity: critical, instance: bad, mountpoint: /data }
            exp_annotations: { summary: "/data on bad will be full within a minute. Run `sparkdirs`." }
      - eval_time: 5m
        alertname: SparkGuardActed
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, action: stop }
            exp_annotations: { summary: "The guard on bad has recorded `stop`. The log of `sparkdirs watch` names the job." }
      - { eval_time: 25m, alertname: SparkGuardActed, exp_alerts: [] }
      - eval_time: 2m
        alertname: SparkdirsWatchUnhealthy
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "`sparkdirs watch` on bad is not stamping, reclaiming or guarding. Its log says why." }
