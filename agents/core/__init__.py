"""What every learner shares: its interface, its registration, its checks and its loop."""
