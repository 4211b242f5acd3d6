"""One archive that holds a whole site, and restores into either kind of database."""
