"""Answers as text, JSON, pictures and pages. Nothing here solves anything."""
