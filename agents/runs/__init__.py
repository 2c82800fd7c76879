"""Runs and sweeps: their configs, their folders, their loop and what they save."""
