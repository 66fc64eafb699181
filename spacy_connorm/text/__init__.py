"""A note as every component reads it: its words, sentences, sections and abbreviations."""
