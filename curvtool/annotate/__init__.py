"""The page on which masks are checked and corrected, and the local server behind it."""
