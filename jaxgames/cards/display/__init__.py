"""Cards and positions as pictures, words and records."""
