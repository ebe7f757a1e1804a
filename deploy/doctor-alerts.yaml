# Prometheus alert rules for `evenkeel doctor --metrics-bind-address`.
groups:
  - name: evenkeel-doctor
    rules:
      - alert: EvenkeelDoctorFinding
        expr: evenkeel_doctor_findings > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The cluster has {{ $value }} findings of the type {{ $labels.finding }}; the output of doctor gives the remedy'
      - alert: EvenkeelDoctorIncomplete
        expr: evenkeel_doctor_complete == 0 or time() - evenkeel_doctor_report_timestamp_seconds > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot examine all of the cluster, so findings may be missing'
