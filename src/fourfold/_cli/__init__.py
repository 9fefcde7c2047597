"""The command line. It reads flags and prints; the work is done below."""
