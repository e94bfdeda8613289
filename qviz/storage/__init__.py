"""The .qviz file and the workspace on disk."""
