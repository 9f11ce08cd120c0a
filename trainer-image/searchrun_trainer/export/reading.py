"""Reading an exported model, of any released format."""

import json
from pathlib import Path

from searchrun.api.base import UserError
from searchrun_trainer.export.format1 import migrate_model
from searchrun_trainer.portable.model import DESCRIPTION_FILE, FORMAT, Model, parse_model


def read_model(folder: Path) -> Model:
    path = folder / DESCRIPTION_FILE
    try:
        description = json.loads(path.read_bytes())
        if not isinstance(description, dict):
            raise ValueError("it is no JSON object")
        if "format" not in description:
            return migrate_model(description)
        if isinstance(description["format"], int) and description["format"] > FORMAT:
            raise UserError(f"{path} has a newer format; upgrade SearchRun")
        return parse_model(description)
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}; export the model again") from None
