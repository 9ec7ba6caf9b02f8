"""The notebooks run from top to bottom, and are stored with their pictures."""

import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from samples import dna, with_motif, write_fasta

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"

pytestmark = pytest.mark.slow


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    return sum("image/png" in output.get("data", {}) for output in outputs)


def run(notebook):
    shutil.copy(NOTEBOOKS / "te_points.npz", ".")
    return NotebookClient(notebook, timeout=600, resources={"metadata": {"path": Path.cwd()}}).execute()


@pytest.mark.parametrize(("name", "count"), [("embeddings", 8), ("quickstart", 2)])
def test_a_notebook_runs_and_draws_what_is_stored(name, count):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    assert pictures(notebook) == count
    assert pictures(run(notebook)) == count


def test_one_cell_points_the_embeddings_at_a_readers_own_model_and_file(trained):
    write_fasta("mine.fa", [("scrap", "ACGT"), *((n, (with_motif if n % 2 else dna)(50, n)) for n in range(12))])
    notebook = nbformat.read(NOTEBOOKS / "embeddings.ipynb", 4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    cell.source += f"\nMODEL, FASTA, TWIN, PLANAR, ELEMENTS = {str(trained.path)!r}, 'mine.fa', None, [], None"
    assert pictures(run(notebook)) == 4


def test_the_notebook_of_own_work_runs_on_a_stand_in_for_its_measurements():
    rows = [(at, ref, alt, -2 * (20 <= at < 30)) for at, ref in enumerate(dna(60)) for alt in "ACGT" if alt != ref]
    table = pd.DataFrame(rows, columns=["Pos", "Ref", "Alt", "Coefficient"])
    table.assign(Element="LDLR", Release="GRCh38", Barcodes=20).to_csv("elements.tsv.gz", sep="\t")
    notebook = nbformat.read(NOTEBOOKS / "own_work.ipynb", 4)
    assert pictures(notebook) == pictures(run(notebook)) == 1
