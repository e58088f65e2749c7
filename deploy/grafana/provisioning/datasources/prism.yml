# Mount at /etc/grafana/provisioning/datasources.
apiVersion: 1
datasources:
  - name: prism
    uid: prism
    type: prometheus
    access: proxy
    url: http://prism:9097
    jsonData:
      httpMethod: POST
      # With this on, a refresh would leave the old forecast on screen.
      incrementalQuerying: false
