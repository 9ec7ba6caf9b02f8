from dataclasses import dataclass

import pytest
import torch
from element_samples import SMALL, element_records
from hypothesis import settings
from samples import TINY, library_records, planted_genome, write_bed, write_fasta, write_motif_set

import pvgenome
from pvgenome.cli._main import run

collect_ignore = ["fake_gpu.py", "training/on_fake_gpu.py"]  # which change torch, so they get a process of their own

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def seeded_doubles():
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.fixture(scope="session")
def motif_set(tmp_path_factory):
    return write_motif_set(tmp_path_factory.mktemp("sets") / "motifs")


@pytest.fixture(scope="session")
def trained(motif_set, tmp_path_factory):
    """A small model that has learned the motif set. Its run folder must not be changed."""
    out = tmp_path_factory.mktemp("runs") / "run"
    return pvgenome.train(motif_set, overrides=TINY, epochs=8, out=out, device="cpu", progress=False)


@pytest.fixture(scope="session")
def scanner(tmp_path_factory):
    """A small model that has learned to scan for the planted families."""
    folder, (records, rows) = tmp_path_factory.mktemp("scanner"), planted_genome({"chr1": 70, "chr2": 50}, 0)
    files = write_fasta(folder / "genome.fa", records), write_bed(folder / "repeats.bed", rows)
    data = pvgenome.build_dataset(*files, folder / "set")
    changes = {"widths": [64], "fc_width": 16, "locator_steps": 120}
    return pvgenome.train(data, overrides=changes, epochs=6, out=folder / "run", device="cpu", progress=False)


@pytest.fixture(scope="session")
def librarian(tmp_path_factory):
    """A model of an invented library, which lies beside its run folder."""
    folder = tmp_path_factory.mktemp("librarian")
    library = write_fasta(folder / "library.fa", library_records(180))
    return pvgenome.train(library, epochs=12, out=folder / "run", device="cpu", progress=False)


@pytest.fixture(scope="session")
def te_model(tmp_path_factory):
    """A small model with evidence, of a library of protein families that lies beside its run folder."""
    folder = tmp_path_factory.mktemp("te_model")
    library = write_fasta(folder / "library.fa", element_records(150))
    return pvgenome.train(library, config="TEs", overrides=SMALL, out=folder / "run", device="cpu", progress=False)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        header, *rows = (line.split("\t") for line in self.out.split("\n")[:-1])
        return [dict(zip(header, row, strict=True)) for row in rows]

    def refused(self, *phrases):
        """Whether the command ended as for a user's mistake, with one message that holds the phrases."""
        errors = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        return self.status == 2 and len(errors) == 1 and all(str(phrase) in errors[0] for phrase in phrases)


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process."""

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capfd.readouterr())

    return call
