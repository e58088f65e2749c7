# Alerts show in Alertmanager's own page. Give the receiver an integration to send them anywhere.
route:
  receiver: default
  group_by: [alertname]

receivers:
  - name: default
