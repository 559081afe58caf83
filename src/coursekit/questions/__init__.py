"""Questions and assignments: their model, their syntax, the question bank and variants."""
