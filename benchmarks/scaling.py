"""Time and peak memory of whole commands, as a job grows about tenfold."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import SCRIPTS, measure, train
from benchmarks.timing import Row, best_seconds

BRIEF = ["num_seeds=4", "phases=4", "episodes_per_phase=1000"]
EMPTY_HYDRA = "import hydra; hydra.main(version_base='1.3')(lambda config: None)()"


def maze(folder, side):
    """A quarter of the cells are walls, but for a clear way round the edge."""
    cells = np.where(np.random.default_rng(side).random((side, side)) < 0.25, "#", ".")
    cells[0], cells[:, -1] = ".", "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    path = folder / f"maze{side}.txt"
    path.write_text("\n".join(map("".join, cells)))
    return ["env=maze", f"env.path={path}", *BRIEF]


def table(folder, rows):
    """Four actions a state, each with five random successors; one in a hundred is an ending."""
    rng, states = np.random.default_rng(rows), rows // 20
    successors, rewards = rng.integers(states * 1.01, size=rows), rng.normal(size=rows).round(2)
    lines = (f"s{i // 20},a{i // 5 % 4},s{successors[i]},0.2,{rewards[i]}\n" for i in range(rows))
    path = folder / f"table{rows}.csv"
    path.write_text("state,action,next_state,probability,reward\n" + "".join(lines))
    return ["env=table", f"env.path={path}", *BRIEF]


def sweep(jobs, *keys):
    return ["-m", f"seed=range({jobs})", "num_seeds=4", "phases=2", "episodes_per_phase=100", *keys]


def row(work, large, small):
    cells = (f"{time:.1f} s, {memory:.0f} MB" for time, memory in (large, small))
    return Row(work, *cells, large[0] / small[0], "at most 10")


def rows():
    with TemporaryDirectory() as name:
        folder = Path(name)
        for arguments in [BRIEF, maze(folder, 40), table(folder, 10**4)]:
            train(*arguments)  # compile
        pairs = {
            "Episodes a phase: 500,000 against 50,000": [
                [f"episodes_per_phase=5e{n}"] for n in (5, 4)
            ],
            "Seeds: 3,200 against 320": [["num_seeds=3200"], ["num_seeds=320"]],
            "Maze: 300 by 300 against 100 by 100": [maze(folder, 300), maze(folder, 100)],
            "Table: 10^6 rows against 10^5": [table(folder, 10**6), table(folder, 10**5)],
            "Jobs: 200 against 20": [sweep(n, f"hydra.sweep.dir={folder}/{n}") for n in (200, 20)],
        }
        costs = {work: [train(*arguments) for arguments in pair] for work, pair in pairs.items()}
        yield from (row(work, *pair) for work, pair in costs.items())
        reports = (measure(SCRIPTS / "report.py", folder / str(n)) for n in (200, 20))
        yield row("Their reports", *reports)
        arguments = pairs["Table: 10^6 rows against 10^5"][0]
        ours, torch = best_seconds(
            lambda: train(*arguments), lambda: measure("-c", "import torch"), repeats=2
        )
    work = "The table of 10^6 rows, against `import torch`"
    yield Row(work, f"{ours:.1f} s", f"{torch:.2f} s", ours / torch, "at most 4")
    yield from extra_jobs(costs["Jobs: 200 against 20"])


def extra_jobs(with_pictures):
    """What each of 180 more jobs adds, against a Hydra program with no config that does nothing."""
    only_scores = [train(*sweep(n, "store=scores")) for n in (200, 20)]
    empty = [measure("-c", EMPTY_HYDRA, "-m", f"+seed=range({n})") for n in (200, 20)]
    *times, hydra = ((x[0][0] - x[1][0]) / 180 for x in (with_pictures, only_scores, empty))
    for work, time in zip(["Each extra job", "The same with `store=scores`"], times, strict=True):
        yield Row(work, f"{time:.3f} s", f"{hydra:.3f} s (Hydra alone)", time / hydra, "0.05 s")
