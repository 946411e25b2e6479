# Each alert has an entry of its name in docs/runbook.md.
groups:
  - name: fluxwatch
    rules:
      - alert: FluxwatchDown
        expr: up{job="fluxwatch"} == 0
        for: 5m
        labels: {severity: critical, audience: operations}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          runbook: "docs/runbook.md#fluxwatchdown"

      - alert: FluxwatchNotScraped
        expr: absent(up{job="fluxwatch"})
        for: 15m
        labels: {severity: critical, audience: operations}
        annotations:
          summary: "Prometheus knows of no Fluxwatch, so no other alert can fire"
          runbook: "docs/runbook.md#fluxwatchnotscraped"

      - alert: FluxwatchFault
        expr: fluxwatch_fault{fault!="delivery"} == 1
        for: 15m
        labels: {severity: critical, audience: operations}
        annotations:
          summary: "{{ $labels.instance }} has the fault {{ $labels.fault }}"
          runbook: "docs/runbook.md#fluxwatchfault"

      - alert: FluxwatchCycleSilent
        expr: |
          time() - fluxwatch_last_completion_timestamp_seconds{task="cycle"} > 26 * 3600
          unless on (instance) changes(fluxwatch_complete_until_timestamp_seconds[6h]) > 0
        for: 15m
        labels: {severity: critical, audience: operations}
        annotations:
          summary: "{{ $labels.instance }} has finished no pass for over a day"
          runbook: "docs/runbook.md#fluxwatchcyclesilent"

      - alert: FluxwatchDaysOverdue
        expr: |
          fluxwatch_overdue > 0
          unless on (instance) changes(fluxwatch_complete_until_timestamp_seconds[1h]) > 0
        for: 1h
        labels: {severity: critical, audience: operations}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} days past its deadlines"
          runbook: "docs/runbook.md#fluxwatchdaysoverdue"

      - alert: FluxwatchSourceLate
        expr: fluxwatch_source_due_timestamp_seconds < time()
        labels: {severity: warning, audience: operations}
        annotations:
          summary: "{{ $labels.source }} data have stopped coming to {{ $labels.instance }}"
          runbook: "docs/runbook.md#fluxwatchsourcelate"

      - alert: FluxwatchDeliveryStuck
        expr: fluxwatch_outbox_products > 0
        for: 2h
        labels: {severity: warning, audience: operations}
        annotations:
          summary: "{{ $value }} products are waiting for {{ $labels.target }}"
          runbook: "docs/runbook.md#fluxwatchdeliverystuck"

      - alert: FluxwatchDiskLow
        expr: fluxwatch_disk_free_bytes < 5e9
        for: 15m
        labels: {severity: warning, audience: operations}
        annotations:
          summary: "Under 5 GB are free for the {{ $labels.folder }} of {{ $labels.instance }}"
          runbook: "docs/runbook.md#fluxwatchdisklow"

      - alert: FluxwatchBadFiles
        expr: fluxwatch_bad_files > 0
        for: 1h
        labels: {severity: warning, audience: operations}
        annotations:
          summary: "{{ $value }} {{ $labels.source }} files are set aside"
          runbook: "docs/runbook.md#fluxwatchbadfiles"

      - alert: FluxwatchIncident
        expr: |
          increase(fluxwatch_incidents_total{
            fault=~"checkpoint_damaged|too_late|product_lost|second_instance|crash|timeout"}[6h]) > 0
        labels: {severity: warning, audience: operations}
        annotations:
          summary: "{{ $labels.instance }} met the fault {{ $labels.fault }}"
          runbook: "docs/runbook.md#fluxwatchincident"

      - alert: FluxwatchNoObservations
        expr: fluxwatch_observations{fate="assimilated"} == 0
        for: 3d
        labels: {severity: warning, audience: science}
        annotations:
          summary: "{{ $labels.instance }} has assimilated nothing for three days"
          runbook: "docs/runbook.md#fluxwatchnoobservations"

      - alert: FluxwatchOverconfident
        expr: fluxwatch_chi_square > 2
        for: 1d
        labels: {severity: warning, audience: science}
        annotations:
          summary: "The {{ $labels.kind }} observations are further off than the errors allow"
          runbook: "docs/runbook.md#fluxwatchoverconfident"

      - alert: FluxwatchBiased
        expr: >-
          abs(fluxwatch_innovation_bias_ppb{species="ch4", kind!="withheld"}) > 10
          or abs(fluxwatch_innovation_bias_ppb{species="co2", kind!="withheld"}) > 2000
        for: 1d
        labels: {severity: warning, audience: science}
        annotations:
          summary: "The {{ $labels.species }} forecast is {{ $value }} ppb off the {{ $labels.kind }} observations"
          runbook: "docs/runbook.md#fluxwatchbiased"

      - alert: FluxwatchEmissionAlert
        expr: fluxwatch_emission_alerts > 0
        labels: {severity: info, audience: science}
        annotations:
          summary: "The newest product of {{ $labels.instance }} lists {{ $value }} emission alerts"
          runbook: "docs/runbook.md#fluxwatchemissionalert"
