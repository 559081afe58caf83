"""Deliver the built site: upload it to a host, or export a deck as self-contained files."""
