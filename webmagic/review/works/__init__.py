"""A review's rows as works: merged, logged and charted."""
