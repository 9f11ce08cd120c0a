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
    "double_product": Kernel(733, 0),
    "double_division": Kernel(484, 0),
    "floor": Kernel(421, 0),
    "errno": Kernel(131, 0),
    "sorting": Kernel(84, 0),
    "exponential": Kernel(820, 0),
    "logarithm": Kernel(505, 0),
    "median": Kernel(2569, 155),
    "interpolation": Kernel(1613, 0),
    "dot": Kernel(120, 0),
    "trees": Kernel(200, 159),
    "dense": Kernel(248, 0),
    "convolution": Kernel(94, 235),
    "max_pooling": Kernel(283, 247),
    "lstm": Kernel(1090, 279),
    "zone": Kernel(443, 0),
    "months": Kernel(164, 191),
    "bins": Kernel(622, 0),
    "median_bins": Kernel(0, 239),
    "log_bins": Kernel(0, 167),
    "meter_bins": Kernel(250, 168),
    "rul": Kernel(0, 0),
    "regimes": Kernel(621, 250),
    "threshold": Kernel(10, 0),
    "relative_threshold": Kernel(163, 0),
    "wear": Kernel(88, 163),
    "risk": Kernel(210, 0),
    "summaries": Kernel(174, 0),
    "forecast": Kernel(3459, 0),
    "opening_times": Kernel(112, 170),
    "holidays": Kernel(418, 191),
    "known": Kernel(1015, 172),
    "inputs": Kernel(285, 0),
    "fourier": Kernel(4285, 0),
    "naive": Kernel(0, 82),
    "theta": Kernel(907, 0),
    "multiplicative": Kernel(191, 0),
    "guard": Kernel(362, 0),
    "smoothing": Kernel(379, 91),
    "regression": Kernel(387, 120),
    "lags": Kernel(396, 0),
    "lags_at_once": Kernel(394, 0),
    "lags_by_step": Kernel(679, 0),
    "window": Kernel(53, 110),
    "scaled_intervals": Kernel(0, 0),
    "several_members": Kernel(56, 0),
    "several_windows": Kernel(212, 223),
    "several_regressions": Kernel(451, 0),
    "several_lags": Kernel(0, 212),
    "several_networks": Kernel(183, 0),
    "several_convolutions": Kernel(0, 0),
}
