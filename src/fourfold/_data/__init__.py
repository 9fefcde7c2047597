"""What is evaluated: the cases, how they were drawn, and what a model predicted for them."""
