"""Oversized and lying input is refused by a process that has little memory and CPU time."""

import io
import json
import os
import resource
import struct
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def refusal(*arguments, megabytes=2048):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-c", "import sys, vidence.cli; sys.exit(vidence.cli.main())", *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, preexec_fn=cap, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def model(path, version=1, shape=(1,)):
    array = io.BytesIO()
    np.lib.format.write_array_header_1_0(array, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"kind": "event model", "version": version, "metadata": {}}))
        for n in range(5):
            archive.writestr(f"coef/{n}.npy", array.getvalue() + bytes(8))
    return path


def test_a_model_of_a_later_version(tmp_path):
    assert "version 99 is unknown" in refusal("detect", model(tmp_path / "model", version=99), tmp_path)


def test_a_model_whose_array_claims_terabytes(tmp_path):
    assert "damaged" in refusal("detect", model(tmp_path / "model", shape=(10**12,)), tmp_path)


def test_a_model_past_the_size_limit(tmp_path):
    content = bytearray(model(tmp_path / "model").read_bytes())
    for entry in (n for n in range(len(content)) if content.startswith(b"PK\x01\x02", n)):
        struct.pack_into("<II", content, entry + 20, 2**32 - 2, 2**32 - 2)  # each member's sizes in the directory
    (tmp_path / "model").write_bytes(content)
    assert "limit of 16 GiB" in refusal("detect", tmp_path / "model", tmp_path)


@pytest.mark.parametrize(
    ("name", "command", "limit"), [("videos.csv", "init", "256 MiB"), ("config.yaml", "run", "1 MiB")]
)
def test_a_file_past_the_size_limit(tmp_path, name, command, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(8 * 2**30)
    assert limit in refusal(command, tmp_path / name)


TABLE_MEGABYTES = 700  # of address space, most of which the libraries map
HEADER = ["path", "label", *(f"c{n}" for n in range(28))]


@pytest.mark.parametrize(
    ("row", "count", "limit"),
    [
        (b"abcd," * 29 + b"abcd\n", 1_000_100, "30,000,000 cells"),  # 150 MB
        (b"a\n", 1_000_100, "30,000,000 cells"),  # short rows are filled up
        ("🎞".encode() + b"a" * 45 + b"\r\n", 3_000_100, "3,000,000 rows"),
        ("🎞".encode() + b"a" * 146, 1_000_000, "100,000 characters"),
    ],
    ids=["cells", "short rows", "rows", "line"],
)
def test_a_table_past_a_limit_takes_little_more_memory_than_its_size(tmp_path, row, count, limit):
    with (table := tmp_path / "videos.csv").open("wb") as file:
        file.writelines([",".join(HEADER).encode() + b"\n", row * count])
    assert limit in refusal("init", table, megabytes=TABLE_MEGABYTES)
    table.unlink()


@pytest.mark.parametrize(
    ("last_column", "row", "count"),
    [("B", b"<c/>" * 10_000, 3100), ("B", b"", 3_000_100), ("XFD", b"<c><v>1</v></c>", 100_000)],
    ids=["cells", "rows", "short rows"],
)
def test_a_workbook_past_a_limit(tmp_path, last_column, row, count):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[f"{last_column}1"] = "path", "label"
    book.save(small := io.BytesIO())
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"</sheetData>", b"<row>%b</row>" % row * count + b"</sheetData>")
            )
    assert "30,000,000 cells" in refusal("init", tmp_path / "t.xlsx", megabytes=TABLE_MEGABYTES)
