"""Arrays, dataframes and files become aligned rows."""
