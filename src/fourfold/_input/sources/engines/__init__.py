"""What each lazy engine needs that the others do not. The functions take its native frames."""
