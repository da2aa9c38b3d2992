"""The language of custom rules, from their text to a program for the engine."""
