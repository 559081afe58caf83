"""Read a course's configuration: its directory, settings, Quarto metadata, requirements and translations."""
