"""Model folders, inference, the decision and heat maps."""
