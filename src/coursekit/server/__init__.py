"""Serve a site on loopback: static files, on-demand builds and live reload."""
