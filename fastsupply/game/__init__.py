"""What every game has in common, and the registry through which all else finds one."""
