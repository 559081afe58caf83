# Make the course yours. Whatever is left empty is left out.
title: "Linear Regression"
instructor: ""
institution: ""
address: ""       # where the site is published, such as "https://example.org/regression"
theme: dark       # dark or light; the T key switches
accent: ""        # a colour in quotes, such as "#2a9d8f"
solutions: false  # true releases the exercises' solutions to students
