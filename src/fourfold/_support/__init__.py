"""Small things that every layer uses: wording, number formats, findings and whole-file writing."""
