"""Decide what each audience may see."""
