"""All that knows an outside format."""
