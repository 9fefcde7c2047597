"""Text, Markdown, pictures and the page. They read reports and tables, and add no figures."""
