"""What a decision is, how it is applied to new scores, and the file that holds it."""
