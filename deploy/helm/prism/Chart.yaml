apiVersion: v2
name: prism
description: A proxy that adds forecasting functions to Prometheus's query API
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
