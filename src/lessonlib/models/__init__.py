"""Linear, generalised linear, mixed and ridge models, with their tests and resampling methods."""
