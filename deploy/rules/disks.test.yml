# prism test rules deploy/rules/disks.test.yml
rule_files:
  - disks.rules.yml
evaluation_interval: 5m
tests:
  - name: a steady fill warns, then pages, across a change of pod
    interval: 5m
    input_series:
      # Full at 3d. The exporter is replaced at 2d7h.
      - series: 'node_filesystem_avail_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4", pod="old"}'
        values: 864-1x659 stale
      - series: 'node_filesystem_size_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4", pod="old"}'
        values: 1000x659 stale
      - series: 'node_filesystem_readonly{instance="a", device="sda", mountpoint="/", fstype="ext4", pod="old"}'
        values: 0x659 stale
      - series: 'node_filesystem_avail_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4", pod="new"}'
        values: _x660 204-1x204
      - series: 'node_filesystem_size_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4", pod="new"}'
        values: _x660 1000x204
      - series: 'node_filesystem_readonly{instance="a", device="sda", mountpoint="/", fstype="ext4", pod="new"}'
        values: _x660 0x204
    promql_expr_test:
      - eval_time: 1d18h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 2d6h
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemSpaceFillingUp", instance="a", device="sda", mountpoint="/", severity="warning"}'
            value: 1
      - eval_time: 2d7h20m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemSpaceFillingUp", instance="a", device="sda", mountpoint="/", severity="warning"}'
            value: 1
      - eval_time: 2d22h
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemSpaceFillingUp", instance="a", device="sda", mountpoint="/", severity="warning"}'
            value: 1
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemSpaceFillingUp", instance="a", device="sda", mountpoint="/", severity="critical"}'
            value: 1

  - name: inodes run out
    interval: 5m
    input_series:
      - series: 'node_filesystem_files_free{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 864-1x864
      - series: 'node_filesystem_files{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 1000x864
      - series: 'node_filesystem_readonly{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 0x864
    promql_expr_test:
      - eval_time: 1d18h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 2d6h
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemFilesFillingUp", instance="a", device="sda", mountpoint="/", severity="warning"}'
            value: 1
      - eval_time: 2d22h
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemFilesFillingUp", instance="a", device="sda", mountpoint="/", severity="warning"}'
            value: 1
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemFilesFillingUp", instance="a", device="sda", mountpoint="/", severity="critical"}'
            value: 1

  - name: logs that are rotated each day do not alert
    interval: 5m
    input_series:
      # predict_linear() over six hours would alert every evening.
      - series: 'node_filesystem_avail_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 700-2x287 700-2x287 700-2x287 700-2x287 700-2x287 700-2x287
      - series: 'node_filesystem_size_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 1000x1728
      - series: 'node_filesystem_readonly{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 0x1728
    promql_expr_test:
      - eval_time: 5d20h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 5d23h50m
        expr: ALERTS{alertstate="firing"}
        exp_samples: []

  - name: a large write that has ended does not alert
    interval: 5m
    input_series:
      - series: 'node_filesystem_avail_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 380x575 330-50x3 180x36
      - series: 'node_filesystem_size_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 1000x620
      - series: 'node_filesystem_readonly{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: 0x620
    promql_expr_test:
      - eval_time: 2d1h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []
      - eval_time: 2d3h
        expr: ALERTS{alertstate="firing"}
        exp_samples: []

  - name: file systems without a forecast are reported
    interval: 5m
    input_series:
      - series: 'node_filesystem_avail_bytes{instance="a", device="sda", mountpoint="/", fstype="ext4"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN
    promql_expr_test:
      - eval_time: 30m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - labels: 'ALERTS{alertstate="firing", alertname="NodeFilesystemForecastsMissing", severity="warning"}'
            value: 1
