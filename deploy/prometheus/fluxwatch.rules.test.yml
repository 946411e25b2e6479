# promtool test rules fluxwatch.rules.test.yml
# Each alert must be silent at the first time, and fire at the second.
rule_files: [fluxwatch.rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="fluxwatch", instance="127.0.0.1:9847"}'
        values: 1x9 0x20
    alert_rule_test:
      - {alertname: FluxwatchDown, eval_time: 12m}
      - alertname: FluxwatchDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", severity: critical, audience: operations}
            exp_annotations:
              summary: "127.0.0.1:9847 does not answer"
              runbook: "docs/runbook.md#fluxwatchdown"

  - interval: 1m
    input_series:
      - series: 'up{job="fluxwatch", instance="127.0.0.1:9847"}'
        values: 1x9
    alert_rule_test:
      - {alertname: FluxwatchNotScraped, eval_time: 20m}
      - alertname: FluxwatchNotScraped
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: fluxwatch, severity: critical, audience: operations}
            exp_annotations:
              summary: "Prometheus knows of no Fluxwatch, so no other alert can fire"
              runbook: "docs/runbook.md#fluxwatchnotscraped"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_fault{job="fluxwatch", instance="127.0.0.1:9847", fault="disk_full"}'
        values: 0x9 1x30
      - series: 'fluxwatch_fault{job="fluxwatch", instance="127.0.0.1:9847", fault="delivery"}'
        values: 1x40
    alert_rule_test:
      - {alertname: FluxwatchFault, eval_time: 20m}
      - alertname: FluxwatchFault
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", fault: disk_full, severity: critical, audience: operations}
            exp_annotations:
              summary: "127.0.0.1:9847 has the fault disk_full"
              runbook: "docs/runbook.md#fluxwatchfault"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_last_completion_timestamp_seconds{job="fluxwatch", instance="127.0.0.1:9847", task="cycle"}'
        values: 0x2400
      - series: 'fluxwatch_complete_until_timestamp_seconds{job="fluxwatch", instance="127.0.0.1:9847"}'
        values: 0+1x1700 1700x700
    alert_rule_test:
      - {alertname: FluxwatchCycleSilent, eval_time: 28h}
      - alertname: FluxwatchCycleSilent
        eval_time: 36h
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", task: cycle, severity: critical, audience: operations}
            exp_annotations:
              summary: "127.0.0.1:9847 has finished no pass for over a day"
              runbook: "docs/runbook.md#fluxwatchcyclesilent"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_overdue{job="fluxwatch", instance="127.0.0.1:9847"}'
        values: 2x300
      - series: 'fluxwatch_complete_until_timestamp_seconds{job="fluxwatch", instance="127.0.0.1:9847"}'
        values: 0+1x100 100x200
    alert_rule_test:
      - {alertname: FluxwatchDaysOverdue, eval_time: 90m}
      - alertname: FluxwatchDaysOverdue
        eval_time: 240m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", severity: critical, audience: operations}
            exp_annotations:
              summary: "127.0.0.1:9847 is 2 days past its deadlines"
              runbook: "docs/runbook.md#fluxwatchdaysoverdue"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_source_due_timestamp_seconds{job="fluxwatch", instance="127.0.0.1:9847", source="tropomi_ch4"}'
        values: 1200x40
    alert_rule_test:
      - {alertname: FluxwatchSourceLate, eval_time: 15m}
      - alertname: FluxwatchSourceLate
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", source: tropomi_ch4, severity: warning, audience: operations}
            exp_annotations:
              summary: "tropomi_ch4 data have stopped coming to 127.0.0.1:9847"
              runbook: "docs/runbook.md#fluxwatchsourcelate"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_outbox_products{job="fluxwatch", instance="127.0.0.1:9847", target="share"}'
        values: 3x130
    alert_rule_test:
      - {alertname: FluxwatchDeliveryStuck, eval_time: 110m}
      - alertname: FluxwatchDeliveryStuck
        eval_time: 125m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", target: share, severity: warning, audience: operations}
            exp_annotations:
              summary: "3 products are waiting for share"
              runbook: "docs/runbook.md#fluxwatchdeliverystuck"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_disk_free_bytes{job="fluxwatch", instance="127.0.0.1:9847", folder="state"}'
        values: 6e9x9 4e9x30
    alert_rule_test:
      - {alertname: FluxwatchDiskLow, eval_time: 20m}
      - alertname: FluxwatchDiskLow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", folder: state, severity: warning, audience: operations}
            exp_annotations:
              summary: "Under 5 GB are free for the state of 127.0.0.1:9847"
              runbook: "docs/runbook.md#fluxwatchdisklow"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_bad_files{job="fluxwatch", instance="127.0.0.1:9847", source="stations"}'
        values: 2x70
    alert_rule_test:
      - {alertname: FluxwatchBadFiles, eval_time: 50m}
      - alertname: FluxwatchBadFiles
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", source: stations, severity: warning, audience: operations}
            exp_annotations:
              summary: "2 stations files are set aside"
              runbook: "docs/runbook.md#fluxwatchbadfiles"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_incidents_total{job="fluxwatch", instance="127.0.0.1:9847", fault="too_late"}'
        values: 0x9 1x20
    alert_rule_test:
      - {alertname: FluxwatchIncident, eval_time: 5m}
      - alertname: FluxwatchIncident
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", fault: too_late, severity: warning, audience: operations}
            exp_annotations:
              summary: "127.0.0.1:9847 met the fault too_late"
              runbook: "docs/runbook.md#fluxwatchincident"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_observations{job="fluxwatch", instance="127.0.0.1:9847", fate="assimilated"}'
        values: 0x4400
    alert_rule_test:
      - {alertname: FluxwatchNoObservations, eval_time: 71h}
      - alertname: FluxwatchNoObservations
        eval_time: 73h
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", fate: assimilated, severity: warning, audience: science}
            exp_annotations:
              summary: "127.0.0.1:9847 has assimilated nothing for three days"
              runbook: "docs/runbook.md#fluxwatchnoobservations"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_chi_square{job="fluxwatch", instance="127.0.0.1:9847", kind="withheld"}'
        values: 2.5x1500
      - series: 'fluxwatch_chi_square{job="fluxwatch", instance="127.0.0.1:9847", kind="stations"}'
        values: 1.1x1500
    alert_rule_test:
      - {alertname: FluxwatchOverconfident, eval_time: 23h}
      - alertname: FluxwatchOverconfident
        eval_time: 25h
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", kind: withheld, severity: warning, audience: science}
            exp_annotations:
              summary: "The withheld observations are further off than the errors allow"
              runbook: "docs/runbook.md#fluxwatchoverconfident"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_innovation_bias_ppb{job="fluxwatch", instance="127.0.0.1:9847", species="ch4", kind="satellite"}'
        values: -12x1500
    alert_rule_test:
      - {alertname: FluxwatchBiased, eval_time: 23h}
      - alertname: FluxwatchBiased
        eval_time: 25h
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", species: ch4, kind: satellite, severity: warning, audience: science}
            exp_annotations:
              summary: "The ch4 forecast is 12 ppb off the satellite observations"
              runbook: "docs/runbook.md#fluxwatchbiased"

  - interval: 1m
    input_series:
      - series: 'fluxwatch_emission_alerts{job="fluxwatch", instance="127.0.0.1:9847"}'
        values: 0x9 2x9
    alert_rule_test:
      - {alertname: FluxwatchEmissionAlert, eval_time: 5m}
      - alertname: FluxwatchEmissionAlert
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: fluxwatch, instance: "127.0.0.1:9847", severity: info, audience: science}
            exp_annotations:
              summary: "The newest product of 127.0.0.1:9847 lists 2 emission alerts"
              runbook: "docs/runbook.md#fluxwatchemissionalert"
