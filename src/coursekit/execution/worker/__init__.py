"""The code that runs in the child process that executes a document."""
