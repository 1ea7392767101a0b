"""Static pages to look through in a browser: a dataset's report, and the parts that other reports share."""
