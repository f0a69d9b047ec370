"""Recipes, quick training, fine-tuning and export."""
