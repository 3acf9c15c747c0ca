"""Textbook methods and other tools. They share nothing with the searches, and verify nothing."""
