# gpus_allocated, gpus_pending and gpus_total from kube-state-metrics, for the GPU dashboard and
# alerts. Load them into Prometheus. Under another scheduler, record the same three names; a pool
# label is optional.
groups:
  - name: gpu-demand
    rules:
      - record: gpus_total
        expr: sum by (cluster) (max by (cluster, node) (kube_node_status_allocatable{resource="nvidia_com_gpu"}))

      # The last line keeps an idle cluster at 0, where it would have a gap.
      - record: gpus_allocated
        expr: |
          sum by (cluster) (
            max by (cluster, namespace, pod, container) (kube_pod_container_resource_requests{resource="nvidia_com_gpu"})
              and on (cluster, namespace, pod) kube_pod_status_phase{phase="Running"} == 1
          )
          or 0 * gpus_total

      - record: gpus_pending
        expr: |
          sum by (cluster) (
            max by (cluster, namespace, pod, container) (kube_pod_container_resource_requests{resource="nvidia_com_gpu"})
              and on (cluster, namespace, pod) kube_pod_status_phase{phase="Pending"} == 1
          )
          or 0 * gpus_total
