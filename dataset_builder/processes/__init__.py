"""Run work in other processes: many jobs at once, or one that may hang or crash."""
