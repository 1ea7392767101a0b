"""Find the papers among the user's files, and read those files within limits."""
