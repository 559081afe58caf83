"""Execute a document in a worker process, and cache the results until a dependency changes."""
