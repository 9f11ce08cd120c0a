"""From one life's readings, oldest first, to the life that it has left."""
