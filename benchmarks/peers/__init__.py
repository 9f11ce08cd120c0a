"""The same training in Keras and in PyTorch. It needs neither SearchRun nor TensorFlow."""
