"""Files, the console, devices and the cache: plumbing that knows nothing of curves."""
