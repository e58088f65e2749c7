{{- if .Values.podDisruptionBudget.enabled }}
{{- range $component := include "prism.components" . | splitList " " }}
{{- $this := list $ $component }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "prism.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "prism.selector" $this | nindent 6 }}
{{- end }}
{{- end }}
