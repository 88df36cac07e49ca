"""The built-in plugins. They use only what mireg offers to any other package."""
