"""Arrays, dataframes and files become cases and a model's predictions for them."""
