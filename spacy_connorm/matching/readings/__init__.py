"""From a mention to the other texts that it may mean."""
