"""Linking many notes or terms with a whole pipeline, from the input files to the output."""
