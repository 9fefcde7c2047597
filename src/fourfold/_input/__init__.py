"""Arrays, dataframes and files become a Dataset."""
