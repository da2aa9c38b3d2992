"""Units that draw only on their own headquarters: a search for each key, as far as its units need."""
