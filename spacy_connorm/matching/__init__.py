"""Retrieving names, and aligning their words with those of a mention or of raw text."""
