"""Typeset papers in Hindi, Chinese, Russian and Arabic, and compare their labels with what each page was given."""
