class ConnormError(ValueError):
    """A fault in the user's input or set-up. The message gives the cause and the fix."""
