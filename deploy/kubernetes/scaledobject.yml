# Scales a Deployment ahead of its load, at 50 requests a second per replica.
# Kubernetes follows whichever trigger asks for more replicas.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: chat
spec:
  scaleTargetRef:
    name: chat
  minReplicaCount: 1
  maxReplicaCount: 40
  triggers:
    # The window is the time that a replica needs to become ready, and a little more.
    - type: prometheus
      name: forecast
      metadata:
        serverAddress: http://prism.monitoring.svc:9097
        query: prism_peak(sum(rate(requests_total{service="chat"}[5m])), 20m, 0.9)
        threshold: "50"
        # By default KEDA reads an empty result as 0. As an error, it stops all scaling down instead.
        ignoreNullValues: "false"
        timeout: "10000"
    # Load that nobody foresaw. This asks Prometheus itself, so it works while prism is down.
    - type: prometheus
      name: current
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: sum(rate(requests_total{service="chat"}[5m]))
        threshold: "50"
        ignoreNullValues: "false"
