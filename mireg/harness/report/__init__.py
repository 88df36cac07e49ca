"""Shows a tournament's results: as one offline page, and as tables for the terminal."""
