# Mount at /etc/grafana/provisioning/dashboards, and deploy/grafana/dashboards at the path below.
apiVersion: 1
providers:
  - name: prism
    folder: prism
    type: file
    options:
      path: /var/lib/grafana/dashboards/prism
