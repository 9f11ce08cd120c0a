"""The names in the store that both the engine and the trainer know."""

MODEL_FILE = "model.keras"
CARD_FILE = "card.json"


def dataset_key(fingerprint: str) -> str:
    return f"prepared/{fingerprint}.npz"


def result_key(output: str) -> str:
    return f"{output}/result.json"


def curve_key(output: str) -> str:
    return f"{output}/curve.json"
