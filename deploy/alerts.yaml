# Prometheus alert rules for operators built on evenkeel. For the Prometheus Operator, this is the spec of a PrometheusRule.
groups:
  - name: evenkeel
    rules:
      - alert: EvenkeelFinding
        expr: sum by (job, controller, finding) (evenkeel_findings) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.controller }} has {{ $value }} findings of the type {{ $labels.finding }}; its log and Events give the remedy'
      - alert: EvenkeelNoLeader
        expr: max by (job, name) (leader_election_master_status) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'No replica holds the Lease {{ $labels.name }}, so its objects are not reconciled'
      - alert: EvenkeelHomeClusterDown
        expr: evenkeel_home_cluster_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot reach its own API server'
      - alert: EvenkeelClustersDown
        expr: sum by (job, cause) (evenkeel_clusters{state="down", cause!="no-secret"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} other clusters are down, with the cause {{ $labels.cause }}'
      - alert: EvenkeelQueueSlow
        expr: histogram_quantile(0.9, sum by (job, controller, le) (rate(workqueue_queue_duration_seconds_bucket[10m]))) > 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The keys of {{ $labels.controller }} wait minutes for a worker; raise its concurrency, or add shards'
