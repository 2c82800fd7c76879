"""Random deals, and what a seat knows of them."""
