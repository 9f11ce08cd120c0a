"""What passes between a runner and a trainer's process, besides requests and results."""

ASSIGNMENT_VARIABLE = "SEARCHRUN_ASSIGNMENT"
SCRATCH_VARIABLE = "SEARCHRUN_SCRATCH"
VOLUME_VARIABLE = "SEARCHRUN_VOLUME"
EXIT_STORE_UNAVAILABLE = 75


def thread_variables(threads: int) -> dict[str, str]:
    """The environment that holds a trainer to its CPUs, however many the machine has."""
    names = ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    return {"TF_NUM_INTEROP_THREADS": "1", **dict.fromkeys(names, str(threads))}
