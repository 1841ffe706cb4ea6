"""Reading, writing, pairing and drawing images."""
