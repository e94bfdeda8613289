"""Each stated limit is refused by a process that has neither the memory nor the time to go past it."""

import gzip
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest

resource = pytest.importorskip("resource", reason="this system cannot cap a process")
MEGABYTE = bytes(2**20)
CAPPED = """
import resource, qviz.cli, qviz.storage.opening, qviz.fitting
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
qviz.cli.main()
"""


def huge_file(folder):
    with (folder / "a.csv").open("wb") as stream:
        stream.truncate(2**30 + 1)  # sparse, so it takes no room
    return ["inspect", "a.csv"]


def bomb(name, member):
    def write(folder):
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("manifest.json", "{}")
            with archive.open(member, "w", force_zip64=True) as stream:
                for _ in range(2100):
                    stream.write(MEGABYTE)
        return ["inspect", name]

    return write


def gzip_bomb(folder):
    (folder / "a.csv.gz").write_bytes(gzip.compress(MEGABYTE) * 2100)
    return ["inspect", "a.csv.gz"]


def too_many_ratings(folder):
    (folder / "a.csv.gz").write_bytes(gzip.compress(b"user,item\n") + gzip.compress(b"1,2\n" * 10**6) * 51)
    return ["inspect", "a.csv.gz"]


def written(name, content):
    def write(folder):
        (folder / name).write_bytes(content())
        return ["inspect", name]

    return write


def far_cell(folder):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "user", 1
    book.save(folder / "a.xlsx")
    return ["inspect", "a.xlsx"]


DEEP = b'{"user":"a","item":"x","more":' + b"[" * 20_000 + b"]" * 20_000 + b"}\n"
WIDE_HEADER = b",".join(b"c%d" % number for number in range(40_000)) + b"\n"


def too_large_a_fit(folder):
    (folder / "a.csv").write_text("user,item\n" + "".join(f"u{n},i{n % 99}\n" for n in range(200_000)))
    return ["fit", "a.csv", "--model", "semantic", "--dimension", "4096", "--out", "a.qviz"]


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (huge_file, "the limit is 1 GB"),
        (bomb("a.zip", "a.csv"), "limit of 2 GB"),
        (bomb("a.qviz", "arrays/0.npy"), "would unpack to 2,100 MB"),
        (gzip_bomb, "limit of 2 GB"),
        (too_many_ratings, "the limit is 50,000,000"),
        (written("a.jsonl", lambda: DEEP * 3), "levels of nesting, and the limit is 64"),
        (written("a.json", lambda: b"[" * 100_000), "levels of nesting, and the limit is 64"),
        (written("a.jsonl", lambda: b"".join(b'{"k%d":1}\n' % n for n in range(99_000))), "columns, and the limit"),
        (written("a.csv", lambda: b"1," * 25_000_000), "longer than the limit of 16 MB"),
        (written("a.csv", lambda: (b"1," * 10**6 + b"1\n") * 3), "columns, and the limit is 50,000"),
        (written("a.csv", lambda: WIDE_HEADER + b"1,2\n" * 10**6), "cells, and the limit is"),
        (written("a.csv", lambda: WIDE_HEADER + b"1,2\n" * 10_000), "uneven rows, and the limit is"),
        (far_cell, "limit of 50,000,000 cells"),
        (too_large_a_fit, "the limit is 8 GB"),
        (lambda folder: ["fit", "--dimension", "1000", "--out", "a.qviz"], "from 2 to 16"),
    ],
    ids=["input", "zip", "qviz", "gzip", "ratings", "deep field", "brackets", "keys", "line", "columns", "cells",
         "short rows", "far cell", "memory", "dimension"],
)  # fmt: skip
def test_a_limit_is_refused_within_a_gigabyte(prepare, message, tmp_path):
    # Every thread reserves memory that counts against the cap, whether it is used or not.
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    command = [sys.executable, "-c", CAPPED, *prepare(tmp_path)]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
