"""What a model takes as C on a microcontroller, counted before it is trained."""
