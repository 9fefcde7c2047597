"""The typed report: an analysis, and the sections that say what it found."""
