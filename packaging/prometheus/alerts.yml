groups:
  - name: sparkdirs
    rules:
      - alert: SparkScratchDiskAlmostFull
        expr: sparkdirs_filesystem_free_bytes / sparkdirs_filesystem_size_bytes < 0.1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.mountpoint }} on {{ $labels.instance }} has under 10% free. Run `sparkdirs`."
      # A textfile keeps the last figure of a `watch` that has stopped, so that must be running.
      - alert: SparkScratchDiskFillingFast
        expr: >-
          sparkdirs_watch_filesystem_seconds_to_full < 900
          and ignoring (mountpoint) time() - sparkdirs_watch_timestamp_seconds < 300
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.mountpoint }} on {{ $labels.instance }} will be full within 15 minutes. Run `sparkdirs top`."
      # A runaway can fill a disk in under a minute, so these two do not wait.
      - alert: SparkScratchDiskAboutToFill
        expr: >-
          sparkdirs_watch_filesystem_seconds_to_full < 60
          and sparkdirs_filesystem_free_bytes / sparkdirs_filesystem_size_bytes < 0.5
          and ignoring (mountpoint) time() - sparkdirs_watch_timestamp_seconds < 300
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.mountpoint }} on {{ $labels.instance }} will be full within a minute. Run `sparkdirs`."
      - alert: SparkGuardActed
        expr: time() - sparkdirs_watch_last_guard_step_timestamp_seconds{action=~"cancel|stop|would-stop|failed-stop"} < 900
        labels: { severity: warning }
        annotations:
          summary: "The guard on {{ $labels.instance }} has recorded `{{ $labels.action }}`. The log of `sparkdirs watch` names the job."
      - alert: SparkdirsWatchUnhealthy
        expr: sparkdirs_watch_healthy == 0 and time() - sparkdirs_watch_timestamp_seconds < 300
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "`sparkdirs watch` on {{ $labels.instance }} is not stamping, reclaiming or guarding. Its log says why."
      # `until-free` leaves orphans alone while the disk has room.
      - alert: SparkOrphansNotReclaimed
        expr: sparkdirs_oldest_orphan_age_seconds > 86400 unless sparkdirs_until_free_met == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "Orphans under {{ $labels.root }} on {{ $labels.instance }} are not being deleted."
      - alert: SparkScratchUnexplained
        expr: sum by (instance) (sparkdirs_bytes{verdict="unknown"}) > 50 * 2^30
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: "Over 50 GiB on {{ $labels.instance }} cannot be judged. Run `sparkdirs doctor`."
      - alert: SparkdirsCleanFailing
        expr: sparkdirs_last_clean_success == 0
        for: 3h
        labels: { severity: warning }
        annotations:
          summary: "`sparkdirs clean` keeps failing on {{ $labels.instance }}."
      - alert: SparkdirsCleanNotRunning
        expr: time() - sparkdirs_last_clean_timestamp_seconds > 4 * 3600
        labels: { severity: warning }
        annotations:
          summary: "`sparkdirs clean` has not run on {{ $labels.instance }} for four hours."
      - alert: SparkdirsReclaimingBlocked
        expr: sparkdirs_blocked_directories > 0
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: "Something keeps `sparkdirs` from judging scratch on {{ $labels.instance }}. Run `sparkdirs doctor`."
      # This covers a textfile that is stale, and one that is gone. It ends by itself two days after a node is retired.
      - alert: SparkdirsNotReporting
        expr: time() - max_over_time(sparkdirs_scan_timestamp_seconds[2d]) > 4 * 3600
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has given no new `sparkdirs` figures for four hours."
      - alert: SparkLiveDirectoryRemoved
        expr: time() - sparkdirs_watch_last_live_removal_timestamp_seconds < 3600
        labels: { severity: critical }
        annotations:
          summary: "A process on {{ $labels.instance }} removed a running Spark job's directory. The log of `sparkdirs watch` names it."
      # Other commands keep the last figures of `watch`, so this ends by itself two days after it is turned off.
      - alert: SparkdirsWatchNotRunning
        expr: time() - sparkdirs_watch_timestamp_seconds > 180 < 2 * 86400
        labels: { severity: warning }
        annotations:
          summary: "`sparkdirs watch` has stopped on {{ $labels.instance }}, so nothing is stamped or guarded."
