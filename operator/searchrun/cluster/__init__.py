"""The engine on Kubernetes."""
