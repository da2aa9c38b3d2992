"""VASSAL's modules, saved games and logs. docs/vassal.md is the guide. Nothing in them is ever run."""

SAVES = (".vsav", ".vlog", ".sav")
