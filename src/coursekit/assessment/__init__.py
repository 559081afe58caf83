"""Exam papers, platform quizzes and grading."""
