"""Answers for many photos."""
