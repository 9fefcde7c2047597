"""Text, Markdown, CSV, pictures and the page, made from reports and tables."""
