"""What forecasters of several kinds read besides the value: side inputs, holidays and seasons."""

from collections.abc import Sequence

from searchrun.api.firmware.parts import HISTORY_READ, LIBM_CALL, Parts
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.panel import FourierSeason

_HOLIDAY_READ = 170  # operations


class CovariateReader:
    def __init__(self, program: Program, inputs: SeriesContract) -> None:
        self._program, self._inputs = program, inputs
        self.side_inputs = len(inputs.signals) - 1 + inputs.holiday_terms

    def input_row_parts(self) -> Parts:
        return self.input_parts(self.side_inputs)

    def input_parts(self, reads: int) -> Parts:
        """Of reading side inputs this often."""
        if not self.side_inputs:
            return Parts()
        holidays, terms = self._inputs.holidays, self._inputs.holiday_terms
        if holidays:
            self._program.context["holidays"] = self._program.array(
                "holidays", holidays.days, "int32_t"
            )
        of_holidays = _HOLIDAY_READ * reads * terms // self.side_inputs
        return Parts(kernels=("inputs",), operations=2 * HISTORY_READ * reads + of_holidays)

    def seasons(self, seasons: Sequence[FourierSeason], counted: bool = True) -> str:
        if not seasons:
            return "NULL"
        frequencies = [1 / season.period for season in seasons]
        harmonics = [season.harmonics for season in seasons]
        return self._program.struct(
            "fourier_seasons",
            "seasons",
            count=len(seasons),
            frequencies=self._program.array("frequencies", frequencies, "double", counted),
            harmonics=self._program.array("harmonics", harmonics, "int32_t", counted),
        )


def season_parts(seasons: Sequence[FourierSeason], positions: int) -> Parts:
    calls = sum(3 + 2 * season.harmonics for season in seasons)
    return Parts(
        kernels=("double_product", "fourier") if seasons else (),
        operations=positions * calls * LIBM_CALL,
    )
