"""The pieces of C that a model may need, with what each adds on a Cortex-M4.

The sizes are for GCC at -Os with newlib-nano, and include what a piece draws in from the C and
compiler libraries. `python -m benchmarks.firmware.calibrate` fits them to linked models. Only
their sums mean much, since kernels that always come together share their bytes arbitrarily.
"""

from typing import NamedTuple

ERRNO_BYTES = 104
"""Of RAM, in which newlib keeps errno once libm may set it."""


class Kernel(NamedTuple):
    code_bytes: int
    stack_bytes: int
    """The deepest that calls go where it is used, without arrays."""


# In the order of the source. Some stand for lines within others, or for a function of libm.
KERNELS = {
    "double_product": Kernel(744, 0),
    "double_division": Kernel(491, 0),
    "floor": Kernel(427, 0),
    "errno": Kernel(133, 0),
    "sorting": Kernel(86, 0),
    "exponential": Kernel(832, 0),
    "logarithm": Kernel(512, 0),
    "median": Kernel(2606, 155),
    "interpolation": Kernel(1637, 0),
    "dot": Kernel(122, 0),
    "trees": Kernel(203, 159),
    "dense": Kernel(252, 0),
    "convolution": Kernel(95, 235),
    "max_pooling": Kernel(287, 247),
    "lstm": Kernel(1106, 279),
    "zone": Kernel(449, 0),
    "months": Kernel(166, 191),
    "bins": Kernel(631, 0),
    "median_bins": Kernel(0, 239),
    "log_bins": Kernel(0, 167),
    "meter_bins": Kernel(253, 168),
    "rul": Kernel(0, 0),
    "regimes": Kernel(630, 250),
    "threshold": Kernel(10, 0),
    "relative_threshold": Kernel(165, 0),
    "wear": Kernel(89, 163),
    "risk": Kernel(213, 0),
    "summaries": Kernel(177, 0),
    "forecast": Kernel(3509, 0),
    "opening_times": Kernel(114, 170),
    "holidays": Kernel(424, 191),
    "known": Kernel(1030, 172),
    "inputs": Kernel(289, 0),
    "fourier": Kernel(4348, 0),
    "naive": Kernel(0, 82),
    "theta": Kernel(921, 0),
    "multiplicative": Kernel(193, 0),
    "guard": Kernel(367, 0),
    "smoothing": Kernel(385, 91),
    "regression": Kernel(393, 120),
    "lags": Kernel(402, 0),
    "lags_at_once": Kernel(400, 0),
    "lags_by_step": Kernel(689, 0),
    "window": Kernel(53, 110),
    "scaled_intervals": Kernel(0, 0),
    "several_members": Kernel(56, 0),
    "several_windows": Kernel(215, 223),
    "several_regressions": Kernel(458, 0),
    "several_lags": Kernel(0, 212),
    "several_networks": Kernel(185, 0),
    "several_convolutions": Kernel(0, 0),
}
