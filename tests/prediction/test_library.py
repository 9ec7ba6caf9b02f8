import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import INPUTS, dna, library_records, write_bed, write_fasta
from sklearn.metrics import log_loss

COPIA, GYPSY, HELITRON = (text for _, text in library_records(3, seed=5))


def test_a_library_model_knows_new_records_and_calls_random_dna_unknown(librarian):
    assert librarian.predict([COPIA, GYPSY, HELITRON]).label.tolist() == ["LTR/Copia", "LTR/Gypsy", "DNAnona/Helitron"]
    table = librarian.predict([dna(330, seed) for seed in range(100)])
    assert (table.label == "Unknown").mean() >= 0.95
    assert table.note.str.contains("background").any()


def test_evaluate_takes_the_held_out_part_of_the_training_file_and_all_of_another(librarian):
    metrics = json.loads(librarian.path.with_name("metrics.json").read_text())
    assert librarian.evaluate(librarian.path.parents[1] / "library.fa", split="valid") == metrics["valid"]
    assert metrics["test"]["kmer_mcc"] > 0.95
    other = write_fasta("other.fa", [("a#LTR/Copia/Ale", COPIA), ("b#LTR/Gypsy?", GYPSY), ("c#Unknown", HELITRON)])
    scores = librarian.evaluate(other)
    assert (scores["rows"], scores["accuracy"]) == (2, 1)


def test_the_temperature_is_the_best_for_the_validation_split(trained, motif_set):
    truth, network = pd.read_csv(motif_set / "valid.csv").label == "motif", trained.network
    targets = np.where(truth, 61 / 62, 1 / 62)

    def loss(temperature):
        network.temperature = temperature
        p = trained.predict(motif_set / "valid.csv").p_motif
        return log_loss([1] * 60 + [0] * 60, [*p, *p], sample_weight=[*targets, *(1 - targets)])

    best = trained.info["temperature"]
    assert min(loss(0.9 * best), loss(1.1 * best)) > loss(best)


def test_relabel_changes_only_what_is_unknown(cli, librarian):
    headers = {
        "a#Unknown  first\tnote": (COPIA.lower(), "a#LTR/Copia  first\tnote pvgenome="),
        "b": (HELITRON, "b#DNAnona/Helitron pvgenome="),
        "c#LTR/unknown": (GYPSY, "c#LTR/Gypsy pvgenome="),
        "d#LTR/unknown": (HELITRON, "d#LTR/unknown\n"),
        "e#LTR/Copia keep": (GYPSY, "e#LTR/Copia keep\n"),
        "f#RC/Helitron": (HELITRON, "f#RC/Helitron\n"),
        "g#LTR": (COPIA, "g#LTR\n"),
        "h#Unknown": (dna(300), "h#Unknown\n"),
        "i": ("ACGT-NRY", "i#Unknown\n"),
    }
    source = write_fasta("library.fa", [(header, text) for header, (text, _) in headers.items()], width=37)
    outcome = cli("relabel", source, "--model", librarian.path, "-o", "new.fa", "--report", "calls.tsv")
    old, new = (Path(name).read_text().splitlines(keepends=True) for name in ("library.fa", "new.fa"))
    wanted = (f">{header}" for _, header in headers.values())
    for before, after in zip(old, new, strict=True):
        assert after.startswith(next(wanted)) if before.startswith(">") else after == before
    outcomes = "labelled labelled refined disagrees disagrees agrees agrees unknown unknown"
    assert pd.read_csv("calls.tsv", sep="\t").outcome.tolist() == outcomes.split()
    assert [line.split()[4] for line in outcome.err.splitlines() if "disagrees on" in line] == ["d:", "e:"]
    assert librarian.relabel("new.fa").fasta == "".join(new)


def test_relabel_translates_on_request_and_refuses_a_table(cli, librarian):
    fasta = librarian.relabel(INPUTS / "06_label_dialects.fa", translate=True, threshold=1).fasta
    headers = [line for line in fasta.splitlines() if line.startswith(">")]
    assert headers == [">f1#RC/Helitron", ">f2#DNA/TcMar", ">f3_INT#LTR/unknown", ">f4#Unknown", ">f5#SINE?"]
    assert cli("relabel", INPUTS / "12_named_labels.csv", "--model", librarian.path).refused("is a table")


def test_regions_are_scored_as_their_bases_on_their_strand(cli, trained):
    genome = write_fasta("genome.fa", [("2", dna(200)), ("1", dna(100, 1))])
    rows = [("1", 50, 100), ("2", 0, 45, "named", 0, "-"), ("2", 5, 5)]
    table = trained.predict(genome, regions=write_bed("regions.bed", rows))
    assert table.id.tolist() == ["1:50-100", "named", "2:5-5"]
    assert table.p_motif[:2].tolist() == pytest.approx(
        trained.predict([dna(100, 1)[50:], dna(200)[:45]]).p_motif.tolist()
    )
    assert table.label[2] == "unclassified"
    ends = ["--regions", INPUTS / "08_contig_ends.bed", "--model", trained.path]
    assert cli("predict", INPUTS / "genome.fa", *ends).refused("line 3", "past the end of 'chrA'")
    assert cli("predict", genome, *ends).refused("line 1", "no contig named 'chrA'", "'2', '1'")
