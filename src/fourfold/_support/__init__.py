"""Small utilities that every layer uses: wording, number formats, findings and file writing."""
