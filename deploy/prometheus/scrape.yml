# Add to prometheus.yml.
scrape_configs:
  # prism's own metrics, for health.rules.yml and the health dashboard.
  - job_name: prism
    metrics_path: /prism/metrics
    static_configs:
      - targets: [prism:9097]

  # The series of prism's recording rules, so that Prometheus stores them and can alert on them.
  # Leave this job out if prism has no recording rules.
  - job_name: prism-forecasts
    metrics_path: /prism/federate
    honor_labels: true
    static_configs:
      - targets: [prism:9097]
