"""Foundations that know nothing of agents: settings, storage, processes, paths and text."""
