"""Transfer among four card games, with exact bids and partnerships, after Livingston (2005, 2.3.2)."""
