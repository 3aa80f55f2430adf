"""Long work as independent jobs: on all cores or on a cluster, and kept in a checkpoint."""
