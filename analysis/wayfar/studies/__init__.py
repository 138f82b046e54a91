"""All that runs scenarios for an answer."""
