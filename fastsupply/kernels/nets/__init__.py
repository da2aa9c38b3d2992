"""Legs that keep to sparse steps: a compact graph that is searched once, and afterwards only repaired."""
