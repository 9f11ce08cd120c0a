"""The networks, and the simple baselines that stand beside them."""
