"""The pieces of C that a model may need, with what each adds on a Cortex-M4.

The sizes are for GCC at -Os with newlib-nano, and include what a piece draws in from the C and
compiler libraries. `python -m benchmarks.firmware.calibrate` fits them to linked models.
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
    "double_product": Kernel(581, 0),
    "double_division": Kernel(1210, 0),
    "floor": Kernel(378, 0),
    "errno": Kernel(216, 0),
    "sorting": Kernel(5, 0),
    "exponential": Kernel(661, 0),
    "logarithm": Kernel(738, 0),
    "median": Kernel(2434, 155),
    "interpolation": Kernel(1854, 0),
    "dot": Kernel(30, 0),
    "trees": Kernel(142, 0),
    "dense": Kernel(209, 0),
    "convolution": Kernel(283, 235),
    "max_pooling": Kernel(77, 247),
    "lstm": Kernel(1267, 279),
    "zone": Kernel(370, 0),
    "months": Kernel(189, 191),
    "bins": Kernel(126, 0),
    "median_bins": Kernel(0, 239),
    "log_bins": Kernel(411, 167),
    "meter_bins": Kernel(787, 168),
    "rul": Kernel(0, 0),
    "regimes": Kernel(590, 250),
    "threshold": Kernel(87, 0),
    "relative_threshold": Kernel(121, 0),
    "wear": Kernel(85, 163),
    "risk": Kernel(0, 0),
    "summaries": Kernel(467, 0),
    "forecast": Kernel(2499, 0),
    "opening_times": Kernel(197, 170),
    "holidays": Kernel(576, 191),
    "known": Kernel(933, 212),
    "inputs": Kernel(385, 0),
    "fourier": Kernel(4302, 0),
    "naive": Kernel(0, 82),
    "theta": Kernel(841, 0),
    "multiplicative": Kernel(163, 0),
    "guard": Kernel(455, 0),
    "smoothing": Kernel(380, 91),
    "regression": Kernel(927, 120),
    "lags": Kernel(531, 0),
    "lags_at_once": Kernel(373, 0),
    "lags_by_step": Kernel(514, 0),
    "window": Kernel(0, 110),
    "scaled_intervals": Kernel(0, 0),
    "several_members": Kernel(0, 0),
    "several_windows": Kernel(0, 0),
    "several_regressions": Kernel(0, 0),
    "several_lags": Kernel(0, 0),
    "several_networks": Kernel(0, 0),
    "several_convolutions": Kernel(0, 0),
}
