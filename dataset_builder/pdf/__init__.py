"""What a PDF prints: glyphs, lines, ink and images."""
