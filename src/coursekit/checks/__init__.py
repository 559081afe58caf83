"""The checks behind `course check`."""
