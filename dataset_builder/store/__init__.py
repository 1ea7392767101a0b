"""A dataset on disk: its records, its layout, and how it is changed safely."""
