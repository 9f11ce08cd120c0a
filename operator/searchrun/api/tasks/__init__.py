"""The tasks, a file each: their settings, their genes, and what they can do."""
