"""PPO and KLENT beside the papers' learners, by CPU time."""
