# promtool test rules deploy/prometheus/gpu-demand.test.yml
rule_files:
  - gpu-demand.rules.yml
evaluation_interval: 5m
tests:
  - name: a pod waits, runs and ends
    interval: 5m
    input_series:
      - series: 'kube_node_status_allocatable{node="a", resource="nvidia_com_gpu"}'
        values: 8x2
      - series: 'kube_node_status_allocatable{node="a", resource="cpu"}'
        values: 96x2
      - series: 'kube_pod_container_resource_requests{namespace="n", pod="p", container="c", resource="nvidia_com_gpu"}'
        values: 4x2
      - series: 'kube_pod_status_phase{namespace="n", pod="p", phase="Pending"}'
        values: 1 0 0
      - series: 'kube_pod_status_phase{namespace="n", pod="p", phase="Running"}'
        values: 0 1 0
    promql_expr_test:
      - eval_time: 0m
        expr: '{__name__=~"gpus_.+"}'
        exp_samples:
          - {labels: gpus_total, value: 8}
          - {labels: gpus_allocated, value: 0}
          - {labels: gpus_pending, value: 4}
      - eval_time: 5m
        expr: '{__name__=~"gpus_.+"}'
        exp_samples:
          - {labels: gpus_total, value: 8}
          - {labels: gpus_allocated, value: 4}
          - {labels: gpus_pending, value: 0}
      - eval_time: 10m
        expr: '{__name__=~"gpus_.+"}'
        exp_samples:
          - {labels: gpus_total, value: 8}
          - {labels: gpus_allocated, value: 0}
          - {labels: gpus_pending, value: 0}
