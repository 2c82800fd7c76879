"""Five Hundred, and its auction."""
