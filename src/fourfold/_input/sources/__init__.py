"""Where rows come from: memory, dataframes, files, clusters and saved tables."""
