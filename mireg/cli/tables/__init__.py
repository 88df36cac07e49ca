"""The commands that analyse a user's table."""
