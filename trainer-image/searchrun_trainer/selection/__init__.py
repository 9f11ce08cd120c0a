"""What is judged or chosen from predictions and labels. It sees only arrays."""
