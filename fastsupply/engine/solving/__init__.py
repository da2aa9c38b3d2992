"""Running plans on positions: results, paths, slack, variants of the rules, batches and threads."""
