# Given after compose.yml, this swaps Prometheus's data for the synthetic cluster, so that every
# dashboard has four weeks of history at once.
services:
  prism:
    command:
      - demo
      - --rules.file=/etc/prism/rules/*.rules.yml
      - --alertmanager.url=http://alertmanager:9093
      - --web.external-url=http://localhost:9097
