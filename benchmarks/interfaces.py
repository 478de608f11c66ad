"""Every function through Python, `call`, a batch run and the command line, at three sizes, on simulated data.

python benchmarks/interfaces.py [FUNCTION...]
"""

from timing import python, seconds  # isort: skip

import sys
import tempfile
import tracemalloc
import warnings
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import xlsxwriter
from interface_jobs import INPUTS, JOBS, Inputs

import xl_tobnn as tob
from xl_tobnn.sheet.registry import registry
from xl_tobnn.sheet.store import ModelStore

SIZES = (30, 3_000, 100_000)
# Twelve times the cost for ten times the rows.
MOST_GROWTH = 1.2 * SIZES[2] / SIZES[1]
warnings.filterwarnings("ignore")


def timed(work):
    first = seconds(work, 1)
    return first if first > 3 else min(first, seconds(work, 1 if first > 0.1 else 5))


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def stored_workbook(folder, data):
    """The data, a stored model, and a placeholder where each job's formula will go."""
    with xlsxwriter.Workbook(folder / "data.xlsx", {"constant_memory": True}) as book:
        book.add_worksheet("Job").write_column("A1", ["=TOB_TRAIN(Known!H1:H200,Known!A1:G200)", "=PI()"])
        for name, (x, y) in {"Known": data.known, "Data": (data.x, data.y)}.items():
            sheet = book.add_worksheet(name)
            for row, (inputs, output) in enumerate(zip(x.tolist(), y.tolist(), strict=True)):
                sheet.write_row(row, 0, [*inputs, *output, output[0] + 0.1])
    return tob.run(folder / "data.xlsx").target


def with_formula(source, job, rows):
    last = chr(ord("A") + INPUTS - 1)
    places = {
        "x": f"Data!A1:{last}{rows}",
        "y": f"Data!H1:H{rows}",
        "guess": f"Data!I1:I{rows}",
        "model": "A1",
    }
    arguments = ",".join(places.get(argument, f'"{argument}"') for argument in job.arguments)
    target = source.with_name("job.xlsx")
    with (
        zipfile.ZipFile(source) as old,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            if name.endswith("/sheet1.xml"):
                part = part.replace(b"PI()", escape(f"{job.function}({arguments})").encode())
            new.writestr(name, part)
    return target


def measure(job, data, workbook):
    grids = {
        "x": data.x.tolist(),
        "y": data.y.tolist(),
        "guess": (data.y + 0.1).tolist(),
        "model": data.model,
    }
    arguments = [grids.get(argument, argument) for argument in job.arguments]
    book = with_formula(workbook, job, len(data.x))

    def call():
        first = tob.call(job.function, *arguments, store=ModelStore())[0][0]
        assert not isinstance(first, tob.CellError), first.reason

    def batch():
        assert tob.run(book).ok

    doors = [lambda: job.python(data), call, batch, python("-m", "xl_tobnn", "run", book)]
    return [*map(timed, doors), timed(lambda: job.peer(data)) if job.peer else None, peak_bytes(doors[0])]


def main(wanted):
    assert {job.function for job in JOBS} == set(registry()), "every function needs a job"
    jobs = [job for job in JOBS if not wanted or job.function in wanted]
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            data = Inputs(rows)
            workbook = stored_workbook(Path(folder), data)
            for job in jobs:
                results[job, rows] = measure(job, data, workbook)
    print("| Function | Rows | Python | `call` | Batch | Command | Peer | Peer's time | Ratio |")
    print("|---|--:|--:|--:|--:|--:|---|--:|--:|")
    too_steep = []
    for job in jobs:
        for rows in SIZES:
            *doors, peer, _ = results[job, rows]
            against = f"{job.peer_name} | {milliseconds(peer)} | {peer / doors[0]:.1f}×" if peer else " | |"
            print(f"| {job.title} | {rows:,} | {' | '.join(map(milliseconds, doors))} | {against} |")
        middle, large = results[job, SIZES[1]], results[job, SIZES[2]]
        for at, what in {0: "Python", 1: "call", 2: "batch", 3: "command", 5: "memory"}.items():
            if large[at] / middle[at] > MOST_GROWTH:
                too_steep.append(f"{job.title}, {what}: {large[at] / middle[at]:.0f}×")
    print(
        f"\nTimes are in ms. Growth past {MOST_GROWTH:.0f}× from 3,000 to 100,000 rows: {'; '.join(too_steep) or 'none'}."
    )
    raise SystemExit(bool(too_steep))


def milliseconds(time):
    return f"{1000 * time:,.0f}" if time >= 0.01 else f"{1000 * time:.2g}"


if __name__ == "__main__":
    main(sys.argv[1:])
