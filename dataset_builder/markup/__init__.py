"""The markup dialect: its writer, its parser and its spelling of TeX."""
