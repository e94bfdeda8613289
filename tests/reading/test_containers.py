"""The same ratings come out of every archive, and out of the ways in which tools store a table."""

import bz2
import io
import lzma
import tarfile
import uuid
import zipfile
import zlib

import inflate64
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from qviz.dataset import InputError
from qviz.reading import File, read
from tests.planted import tastes

FRAME = tastes(12, 16).ratings
TEXT = FRAME.to_csv(index=False).encode()
DIGEST = read(FRAME).digest


def tarred(mode):
    buffer, member = io.BytesIO(), tarfile.TarInfo("./export/ratings.csv")
    member.size = len(TEXT)
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        archive.addfile(member, io.BytesIO(TEXT))
    return buffer.getvalue()


def deflate64_zip(checksum):
    buffer, deflater = io.BytesIO(), inflate64.Deflater()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("ratings.csv", deflater.deflate(TEXT) + deflater.flush())
        (member,) = archive.infolist()
        member.compress_type, member.file_size, member.CRC = 9, len(TEXT), checksum
    return buffer.getvalue()


@pytest.mark.parametrize(
    "file",
    [
        File("r.tar", tarred("w")),
        File("r.tar.gz", tarred("w:gz")),
        File("r.tar.xz", tarred("w:xz")),
        File("r.csv.bz2", bz2.compress(TEXT)),
        File("r.csv.xz", lzma.compress(TEXT)),
        File("r.zip", deflate64_zip(zlib.crc32(TEXT))),
        *(File(f"{form}.json", FRAME.to_json(orient=form).encode()) for form in ("index", "split", "table", "columns")),
    ],
    ids=lambda file: file.name,
)
def test_the_same_data(file):
    assert read(file).digest == DIGEST


@pytest.mark.parametrize("content", [deflate64_zip(1), tarred("w:gz")[:-40], bz2.compress(TEXT)[:-9]], ids=len)
def test_a_damaged_archive_says_so(content):
    with pytest.raises(InputError, match="damaged"):
        read(File("r", content))


@pytest.mark.parametrize("column", ["rating", "user"])
def test_parquet_partitioned_by_a_column(tmp_path, column):
    FRAME.to_parquet(tmp_path / "ratings", partition_cols=[column])
    assert read(tmp_path / "ratings").digest == DIGEST


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)], ids=str)
def test_parquet_with_uuids(tmp_path, kind):
    users = [uuid.uuid5(uuid.NAMESPACE_OID, user) for user in FRAME["user"]]
    cells = pa.array([user.bytes for user in users], pa.binary(16)).cast(kind)
    parquet.write_table(pa.table({"user": cells, "item": FRAME["item"], "rating": FRAME["rating"]}), tmp_path / "r")
    assert read(tmp_path / "r").digest == read(FRAME.assign(user=list(map(str, users)))).digest


@pytest.mark.parametrize(("label", "how"), [("Mittelwert", "mean"), ("平均", "mean"), ("Summe", "sum")])
def test_a_closing_row_is_told_by_its_numbers(label, how):
    sheet = FRAME.pivot(index="user", columns="item", values="rating")
    closed = pd.concat([sheet, sheet.agg([how]).round(2).set_axis([label])]).rename_axis("Name")
    data = read(File("r.csv", closed.to_csv(sep=";", decimal=",").encode()))
    assert data.digest == DIGEST
    assert any("1 row of totals" in note for note in data.notes)


def test_an_average_person_is_no_closing_row(read_text):
    assert read_text("Name,tea,jam\nAa,1,5\nBb,5,1\nCc,3,3\nDd,3,3\n").n_users == 4


def test_rows_with_rounded_ids_can_be_left_out():
    file = File("r.csv", TEXT + b'u0001,"9,78292E+12",4\n')
    with pytest.raises(InputError, match="rounded") as asked:
        read(file)
    assert read(file, **asked.value.answers["Leave out those rows"]).digest == DIGEST
