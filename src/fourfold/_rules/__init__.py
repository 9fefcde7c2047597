"""Decision rules: what they hold, how they are applied to new scores, and their file format."""
