"""Whether PPO learns to count cards, with the counts, with a memory and with neither."""
