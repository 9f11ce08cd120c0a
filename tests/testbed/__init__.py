"""Real servers for the tests: a control plane and MinIO, and where root allows, a node."""
