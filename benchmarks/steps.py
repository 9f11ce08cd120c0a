"""The time of one training step, beside the peers'."""

from statistics import geometric_mean

from benchmarks.common import CORES, Bench, draw, name_of, table
from searchrun.api.genes import Genes

FIT = ("`keras.fit`", "`keras.fit`, no oneDNN")
PEERS = (*FIT, "Keras tuned", "PyTorch")


def _milliseconds(bench: Bench, cases: list[Genes], cores: int) -> list[dict[str, float]]:
    columns = {
        "SearchRun": bench.contend("ours", cases, cores),
        PEERS[0]: bench.contend("keras.fit", cases, cores, TF_ENABLE_ONEDNN_OPTS="1"),
        PEERS[1]: bench.contend("keras.fit", cases, cores, TF_ENABLE_ONEDNN_OPTS="0"),
        PEERS[2]: bench.contend("keras tuned", cases, cores),
        PEERS[3]: bench.contend("pytorch", cases, cores),
    }
    return [{name: 1e3 * times[i] for name, times in columns.items()} for i in range(len(cases))]


def _lead(times: dict[str, float], over: tuple[str, ...]) -> float:
    return min(times[peer] for peer in over) / times["SearchRun"]


def throughput(bench: Bench) -> str:
    cases = draw(12)
    by_cores = {cores: _milliseconds(bench, cases, cores) for cores in sorted({1, len(CORES)})}
    rivals = {
        **{peer: (peer,) for peer in PEERS},
        "`keras.fit` at its better setting for each network": FIT,
        "The fastest of all these for each network": PEERS,
    }
    summary = [
        [
            rival,
            *(
                f"**{geometric_mean(leads):.1f}** ({min(leads):.1f})"
                for rows in by_cores.values()
                for leads in [[_lead(times, peers) for times in rows]]
            ),
        ]
        for rival, peers in rivals.items()
    ]
    details = [[name_of(g), *times.values()] for g, times in zip(cases, by_cores[1], strict=True)]
    return "\n\n".join(
        [
            "Times faster, as the geometric mean (and the least) over the networks:",
            table(["Than", *(f"On {n} core{'s' * (n > 1)}" for n in by_cores)], summary),
            "Milliseconds a step, on one core:",
            table(["Layers, filters, kernel, dense", "SearchRun", *PEERS], details),
        ]
    )


def shapes(bench: Bench) -> str:
    networks = draw(3)
    grid = [(window, batch) for window in (30, 200, 1000) for batch in (32, 512)]
    cases = [g | {"window": window, "batchSize": batch} for window, batch in grid for g in networks]
    leads = iter([_lead(times, PEERS) for times in _milliseconds(bench, cases, cores=1)])
    rows = [[*shape, *(next(leads) for _ in networks)] for shape in grid]
    return table(["Window", "Batch", *map(name_of, networks)], rows)
