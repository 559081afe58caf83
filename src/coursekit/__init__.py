"""The `course` command: glue around Quarto that builds, checks, presents and publishes the course."""
