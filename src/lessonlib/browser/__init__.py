"""Run live cells in the browser, with shims for the parts of pandas and matplotlib that a course uses."""
