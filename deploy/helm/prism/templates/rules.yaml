{{- with .Values.ruler.files }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "prism.metadata" (list $ "ruler") | nindent 2 }}
data:
  {{- range $name, $content := . }}
  {{ quote $name }}: {{ kindIs "string" $content | ternary $content (toYaml $content) | toJson }}
  {{- end }}
{{- end }}
