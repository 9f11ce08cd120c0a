"""Models as C: their agreement, their sizes and their speed."""
