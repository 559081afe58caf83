"""Claims, exercises, and the scene that a demonstration describes."""
