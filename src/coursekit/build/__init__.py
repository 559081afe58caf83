"""Build a site: execute the documents, build the targets that have changed, and assemble their files."""
