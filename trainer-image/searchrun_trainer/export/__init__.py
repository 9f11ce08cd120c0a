"""A trained network as files that need none of this package."""
