# SPDX-License-Identifier: MIT
"""matmul, and the files that it reads and writes."""

import subprocess

import numpy as np
import pytest
from helpers import RUN, product

from npurun.formats import matrices

A = np.array([[1, -2, 3], [-128, 127, 0]])
CSV = "1,-2,3\n-128,127,0\n"


@pytest.mark.parametrize("kernel", ["auto", "v1", "v2", "sw"])
@pytest.mark.parametrize("shape", [(37, 21, 50), (1, 1, 1), (3, 2, 0), (0, 5, 5)])
def test_each_kernel_equals_numpy(multiply, kernel, shape):
    multiply(shape, "--kernel", kernel)


@pytest.mark.parametrize("options", [["--board"], ["--boot", "opensbi"]])
def test_large_and_unaligned(multiply, options):
    multiply((509, 510, 511), *options)


@pytest.mark.parametrize("shape", [(8192, 2, 3), (2, 8192, 3), (2, 3, 8192), (4096, 4096, 2)])
def test_the_largest_sizes(multiply, shape):
    multiply(shape)


def test_the_counters_cover_the_kernel_alone(multiply):
    v2 = multiply((16, 16, 16), "--kernel", "v2")
    assert (v2["ldtile"], v2["tmul"], v2["writes"]) == (32, 64, 2 + 32 * 5 + 64 * 8)
    assert multiply((16, 16, 16), "--kernel", "v2", "--boot", "opensbi")["cycles"] == v2["cycles"]
    sw = multiply((16, 16, 16), "--kernel", "sw", "--cpi", "3")
    assert sw["cycles"] == 3 * sw["instructions"] and sw["reads"] == 0


def test_csv_goes_to_standard_output_and_to_files(npu, tmp_path):
    (tmp_path / "a, 甲.csv").write_text(CSV)
    np.savetxt(tmp_path / "b.txt", A.T, header="B")
    expected = "".join(",".join(map(str, row)) + "\n" for row in product(A, A.T))
    assert npu("matmul", "a, 甲.csv", "b.txt").out == expected
    assert npu("matmul", "a, 甲.csv", "b.txt", "-o", "c.csv").out == ""
    assert (tmp_path / "c.csv").read_text() == expected


@pytest.mark.parametrize("contents", [
    CSV.replace("\n", "\r\n").encode("utf-8-sig"), CSV.encode("utf-16"),
    CSV.replace("\n", "\r").encode(), CSV.strip().encode(), CSV.replace(",", "\t").encode(),
    CSV.replace(",", " ;  ").encode(), CSV.replace(",", "，").encode(),
    "# 矩阵\n".encode("gbk") + CSV.encode(), b"\n% a\n // b\n 1  -2 +3 # c\n\n-128 127 -0\n\n",
    b'"1","-2","3",\n,,,\n"-128","127","0",\n', b"sep=;\n1,0;-2,00;3\n-1,28e+02;127;0\n",
    b"\t1\t\t-2\t\t3\n\t-128\t\t127\t\t0\t\n",
    b"1,0\t-2,0\t3,0\n-128,0\t127,0\t0,0\n", b"1.000 -2.0e+00 3.\n-1.28E2 127 .0\n",
])
def test_text_as_people_save_it(contents, tmp_path):
    (tmp_path / "a").write_bytes(contents)
    assert np.array_equal(matrices.read_matrix(tmp_path / "a"), A)


@pytest.mark.parametrize("contents, note", [
    (",0,1,2\n0,1,-2,3\n1,-128,127,0\n", "line 1, the index column"),
    ("#,0,1,2\n0,1,-2,3\n1,-128,127,0\n", "line 1, the index column"),
    ("\ta\tb\tc\n7\t1\t-2\t3\n9\t-128\t127\t0\n", "line 1, the index column"),
    ('"","V1","V2","V3"\n"1",1,-2,3\n"2",-128,127,0\n', "line 1, the index column"),
    ('"V1" "V2" "V3"\n"1" 1 -2 3\n"2" -128 127 0\n', "line 1, the index column"),
    ("top,1,-2,3\nbottom,-128,127,0\n", "the index column"),
    ("矩阵 A;;\n;;\na;b;c\n1;-2;3\n-128;127;0\n", "line 1, line 3;"),
    ("Weights, layer 1 of 2\n1 -2 3\n-128 127 0\n", "line 1;"),
    ("1,-2,3, // row\n-128,127,0, // row\n", None), ("1,-2,3;\n-128,127,0;\n", None),
], ids=range(10))
def test_titles_headers_and_indexes_are_skipped_with_a_note(contents, note, tmp_path, capsys):
    (tmp_path / "a").write_text(contents)
    assert np.array_equal(matrices.read_matrix(tmp_path / "a"), A)
    said = capsys.readouterr().err
    assert f"skipped {note}" in said and "warning" not in said if note else said == ""


@pytest.mark.parametrize("contents, values, warning", [
    ("1,0;\n2,0;\n3,0;\n", [[1, 0], [2, 0], [3, 0]], None),
    ("0,1,2\n4,5,6\n", [[0, 1, 2], [4, 5, 6]], "header=False"),
    ("n,a\n1,5\n2,6\n", [[1, 5], [2, 6]], "index"), ("1,0;2,0\n", [[1, 2]], "semicolons"),
])
def test_what_is_ambiguous_gets_a_warning(contents, values, warning, tmp_path, capsys):
    (tmp_path / "a").write_text(contents)
    assert matrices.read_matrix(tmp_path / "a").tolist() == values
    said = capsys.readouterr().err
    assert "warning" in said and warning in said if warning else said == ""


@pytest.mark.parametrize("dtype", ["i1", "<i2", ">i4", ">i8", "u1", ">u8", "f4"])
@pytest.mark.parametrize("order", "CF")
def test_any_npy_whose_values_fit(dtype, order, tmp_path):
    values = np.abs(A).clip(0, 127) if "u" in dtype else A
    np.save(tmp_path / "a.npy", np.asarray(values, dtype, order))
    assert np.array_equal(matrices.read_matrix(tmp_path / "a.npy"), values)


@pytest.mark.parametrize("contents, words", [
    ("1,2\n# c\n3,128\n", ["line 3, column 2", "128", "range"]),
    ("1,2\n3\n", ["line 2", "1 values"]), ("1,,2\n", ["line 1, column 2", "no value"]),
    ("1,2.5\n", ["column 2", "whole"]), ("1,x\n1,2\n", ["line 1", "'x'"]),
    ("1,nan\n", ["'nan'"]), ("1_0\n", ["'1_0'"]), ("1;1,000\n", ["'1,000'"]), ("1e999", ["range"]),
    ("# nothing\n", ["no numbers"]), ("1\n" * 8193, ["8192"]), ("1," * 8193, ["8192"]),
    ("PK\3\4\0\0", ["neither"]), ("1,2,3\n", ["1x3", "as many"]),
    ("#DIV/0!,1\n2,3\n", ["#DIV/0!"]), ("1,#N/A\n2,#N/A\n", ["#N/A"]),
    ("1\t\t2\n\t3\t4\n", ["line 1, column 2", "no value"]),
    (",5,7\n1,2,3\n", ["line 1, column 1", "no value"]), ("nan,nan\n1,2\n", ["'nan'"]),
    ("x,1,2\n1,2,3\n", ["'x'"]), ("1 2\n3,4\n", ["'1 2'"]),
    ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 1 5\n", ["MatrixMarket"]),
    ("A = [1 2;\n3 4];\n", ["only the numbers"]),
    ("int8_t a[2][2] = {\n{1, 2},\n{3, 4},\n};\n", ["only the numbers"]),
], ids=range(24))
def test_bad_text_gets_one_message_and_spares_the_output(npu, tmp_path, contents, words):
    (tmp_path / "a.csv").write_text(contents)
    (tmp_path / "c.csv").write_text("precious")
    npu("matmul", "a.csv", "a.csv", "-o", "c.csv").refused("a.csv", *words)
    assert (tmp_path / "c.csv").read_text() == "precious"


@pytest.mark.parametrize("array, cut, words", [
    (np.array([[1, 2], [200, 3]], np.uint8), 0, ["row 2, column 1", "200"]),
    (np.array([[2**64 - 1]], np.uint64), 0, ["range"]), (np.array([[-129]]), 0, ["-129"]),
    (np.array([[0.5]]), 0, ["whole"]), (np.zeros(4), 0, ["two dimensions"]),
    (np.array([[None]]), 0, ["object"]), (np.zeros((4, 4)), 1, ["cut short"]),
    (np.zeros((1, 1), np.int8), 100, ["header"]), (np.zeros((1, 9000), np.int8), 9000, ["8192"]),
], ids=range(9))
def test_bad_npy_gets_one_message(npu, tmp_path, array, cut, words):
    path = tmp_path / "a.npy"
    np.save(path, array)
    path.write_bytes(path.read_bytes()[:-cut or None])
    npu("matmul", "a.npy", "a.npy").refused("a.npy", *words)


def test_a_run_with_nothing_to_view_still_succeeds(multiply, tmp_path):
    multiply((4, 4, 4), "--kernel", "sw", "--view", "p.html")
    assert not (tmp_path / "p.html").exists()


def test_a_full_standard_output_gets_one_message(tmp_path):
    (tmp_path / "a").write_text("1")
    with open("/dev/full", "w") as full:
        done = subprocess.run([RUN, "matmul", "a", "a"], cwd=tmp_path, stdout=full,
                              stderr=subprocess.PIPE)
    assert done.returncode == 125 and len(done.stderr.splitlines()) == 1


def test_a_failed_run_spares_the_output(npu, tmp_path):
    (tmp_path / "a").write_text("1")
    (tmp_path / "c.csv").write_text("precious")
    assert npu("matmul", "a", "a", "-o", "c.csv", "--max-cycles", 50).status == 124
    assert (tmp_path / "c.csv").read_text() == "precious"
    npu("matmul", "a", "a", "-o", "nowhere/c.csv").refused("nowhere")
    npu("matmul", "a", "missing").refused("missing")


def test_a_small_product_runs_in_1_gb_of_address_space(tmp_path):
    (tmp_path / "a").write_text("1,2,3\n4,5,6\n7,8,9\n")
    out = subprocess.check_output(["bash", "-c", 'ulimit -v 1000000; "$0" matmul a a', RUN],
                                  cwd=tmp_path, text=True)
    assert out == "30,36,42\n66,81,96\n102,126,150\n"
