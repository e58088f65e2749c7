global:
  scrape_interval: 30s

rule_files: [health.rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  # Add your own targets here. The shipped rules and dashboards read the DCGM and node exporters.
  - job_name: prism
    metrics_path: /prism/metrics
    static_configs:
      - targets: [prism:9097]
