"""Questions that try many changes on a search: scores, threats, cuts and repairs."""
