"""Mixed-integer programmes, for the choices that a game makes for a player."""
