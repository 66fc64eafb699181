"""Time and peak memory for reading a made-up MRCONSO of one and of ten million rows."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

ATOMS_PER_CONCEPT = 4
READ = """
import resource, sys, time
from spacy_connorm import load_terminology
start = time.process_time()
terminology = load_terminology(sys.argv[1])
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(f"| {len(terminology.names):,} | {time.process_time() - start:.1f} | {peak / 1e9:.2f} |")
"""


def write_release(folder, rows):
    """Every row is kept, and has a name and a code of its own: the hardest case for memory."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(4, 12))) for _ in range(10**5)]
    with (folder / "MRCONSO.RRF").open("w") as conso, (folder / "MRSTY.RRF").open("w") as sty:
        for row in range(rows):
            cui, is_first = f"C{row // ATOMS_PER_CONCEPT:07}", row % ATOMS_PER_CONCEPT == 0
            name, status = " ".join(rng.choices(words, k=4)), "P" if is_first else "S"
            conso.write(
                f"{cui}|ENG|{status}|L{row}|PF|S{row}|Y|A{row}||||MSH|PT|{row}|{name}|0|N||\n"
            )
            if is_first:
                sty.write(f"{cui}|T{row % 127:03}|A1|Type|AT{row}||\n")


if __name__ == "__main__":
    print("| Rows | CPU seconds | Peak GB |\n|---|---|---|", flush=True)
    for size in (10**6, 10**7):
        with tempfile.TemporaryDirectory() as directory:
            write_release(Path(directory), size)
            subprocess.run([sys.executable, "-c", READ, directory], check=True)
