"""How learners choose actions and gather games."""
