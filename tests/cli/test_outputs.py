"""Outputs when the disk fills, a reader leaves or a signal comes."""

import io
import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import INPUTS, dna, write_fasta

from pvgenome import InputError
from pvgenome.cli._npz import as_npz
from pvgenome.formats import gff3


def python(script, **options):
    return subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, check=False, **options)


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write_to_stdout_is_an_error(unbuffered):
    script = """
import resource, sys
from pvgenome.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
sys.argv = ["pvgenome", "data", "list"]
main()
"""
    with Path("out").open("w") as out:
        done = python(script, stdout=out, env=os.environ | {"PYTHONUNBUFFERED": unbuffered})
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Output: File too large. Free some space, or write elsewhere.\n",
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "relabel in.fa --report kept",
        "relabel in.fa -o kept --report -",
        "scan in.fa --format gff3 --bedgraph kept",
        "scan in.fa -o kept --format gff3 --bedgraph -",
        "explain in.fa --motifs kept",
        "embed in.fa --plot kept.html",
    ],
)
def test_a_second_output_is_whole_when_the_reader_of_stdout_has_left(cli, monkeypatch, arguments):
    write_fasta("in.fa", [(f"r{n}#Unknown", dna(70, n)) for n in range(3)])
    assert cli(*arguments.split(), "--model", "SINEs").status == 0
    kept = next(Path().glob("kept*"))
    lines = kept.read_bytes().count(b"\n")
    kept.unlink()

    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert cli(*arguments.split(), "--model", "SINEs").status == 0
    assert kept.read_bytes().count(b"\n") == lines > 0


SIGNALLED = """
import os, time
from pvgenome.cli._signals import stop_on_signals
stop_on_signals()
def send(*_):
    os.kill(os.getpid(), {number})
    time.sleep(0.001)
try:
    {work}
    time.sleep(30)
except KeyboardInterrupt:
    raise SystemExit(130)
"""
IN_A_FINALISER = "type('Object', (), dict(__del__=send))()"
IN_LLVM = """import numba
    engine = numba.core.registry.cpu_target.target_context.codegen()._engine._ee
    notify = engine._object_cache_notify
    engine._object_cache_notify = lambda *arguments: (send(), notify(*arguments))
    numba.njit(lambda: 1)()"""


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("work", [IN_A_FINALISER, IN_LLVM], ids=["finaliser", "compilation"])
def test_a_signal_stops_quietly_where_python_would_drop_its_exception(work, number):
    script = "import signal; signal.signal(2, signal.default_int_handler)" + SIGNALLED
    done = python(script.format(work=work, number=int(number)))
    assert (done.returncode, done.stderr) == (128 + number, "")


def embedded(ids):
    return [pd.DataFrame({"id": ids, "length": 30, "pv_1": 0.5, "note": ""})]


def test_one_long_id_is_kept_whole_in_a_small_npz_file():
    ids = ["染" * 20_000, *map(str, range(500))]
    tracemalloc.start()
    content = as_npz(embedded(ids), "pv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(content) < 100_000, peak < 15_000_000) == (True, True)  # the padded ids are 40 MB
    with np.load(io.BytesIO(content)) as arrays:
        assert (arrays["id"].tolist(), arrays["note"].tolist(), arrays["length"][0]) == (ids, [""] * 501, 30)
    with pytest.raises(InputError, match=r"100,000 characters.*x\.tsv"):
        as_npz(embedded(["x" * 100_000, *"y" * 20_000]), "pv")


def test_gpu_means_cuda(cli, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    outcomes = [cli("predict", INPUTS / "p_plain.fa", "--device", name) for name in ("cuda", "GPU")]
    assert outcomes[0] == outcomes[1]
    assert outcomes[1].refused("No CUDA device")


def test_a_gff3_type_follows_the_order_in_either_spelling():
    types = {"LINE/Novel": "LINE_element", "RLG": "LTR_retrotransposon", "DNA/Helitron": "helitron"}
    types |= dict.fromkeys(["PLE", "PLE/Athena", "LINE/Penelope"], "Penelope_retrotransposon")
    types |= {"Satellite": "satellite_DNA", "Unknown": "repeat_region"}
    columns = ["contig", "start", "end", "label", "score"]
    hits = pd.DataFrame([("chr1", 0, 9, label, 1.0) for label in types], columns=columns)
    assert [line.split("\t")[2] for line in gff3(hits, range(len(hits))).splitlines()] == list(types.values())
