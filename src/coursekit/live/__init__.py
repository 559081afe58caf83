"""Decide which cells run in the browser, and prepare their setup code."""
