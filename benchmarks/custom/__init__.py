"""The search for custom trainers, beside Optuna, by the epochs that each needs."""
