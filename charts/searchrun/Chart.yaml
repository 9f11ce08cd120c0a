apiVersion: v2
name: searchrun
description: A Kubernetes operator that finds small, accurate time-series models
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
