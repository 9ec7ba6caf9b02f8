"""The GPU's path: as far as it can be followed without one, and then on one."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from element_samples import EVIDENCE_PRESETS, PLAIN_PRESETS, SMALL, element_records, with_tables
from samples import TINY, TINY_FLAGS, dna, write_fasta
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

import pvgenome
from pvgenome._track_layout import GENOME_TRACKS
from pvgenome.config._resolve import resolve
from pvgenome.evaluation._evaluate import LabelledSequences
from pvgenome.model import Segmenter
from pvgenome.model._evidence_search import Tracks
from pvgenome.model._network import Network
from pvgenome.prediction import score
from pvgenome.sequence._alphabet import encode
from pvgenome.sequence._store import Sequences
from pvgenome.training._batches import Batches
from pvgenome.training._classifier_task import ClassifierTask
from pvgenome.training._locator_task import LocatorTask
from pvgenome.training._loop import BatchLoss


def gpu(test):
    return pytest.mark.gpu(pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")(test))


def setting(preset, device, lengths=range(30, 54), **changes):
    config = resolve(preset, {"window": 64, "batch_size": 8, **changes})
    sequences = Sequences(encode(dna(length, seed)) for seed, length in enumerate(lengths))
    records = LabelledSequences(sequences, np.arange(len(lengths)) % 2, ["background", "other"])
    batches = Batches(records, config.training, config.model.window, 0, torch.device(device))
    torch.manual_seed(0)
    network = Network(config.model, 2).to(device)
    return network, BatchLoss(ClassifierTask(network, config.training, batches, records), 0, 1), list(batches.epoch(0))


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
def test_a_step_never_reads_a_value_from_its_device(preset):
    """Meta tensors have no values, so whatever would wait for a GPU fails on them."""
    network, step, batches = setting(preset, "meta", decoys=0.5)
    step(batches[0]).backward()
    assert torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).is_meta


@pytest.mark.parametrize("preset", EVIDENCE_PRESETS)
def test_a_network_that_is_given_its_tracks_never_reads_a_value_from_its_device(preset):
    network = Network(resolve(preset, {}).model, 2, 2).to("meta")
    codes, lengths = torch.zeros(2, 300, dtype=torch.uint8, device="meta"), torch.tensor([300, 90], device="meta")
    tracks = Tracks(torch.zeros(4, network.evidence.width, dtype=torch.uint8), torch.tensor([3, 1]))
    network(codes, lengths, tracks=tracks).sum().backward()
    assert torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).is_meta


def test_the_segmenter_never_reads_a_value_from_its_device():
    logits = Segmenter().eval().to("meta")(torch.zeros(1, 50, len(GENOME_TRACKS), device="meta"))
    assert (logits.is_meta, logits.shape) == (True, (1, 50))


@pytest.mark.slow
@pytest.mark.parametrize(("device", "together"), [("cpu", True), ("meta", False)])
def test_threads_take_turns_on_a_gpu_and_not_on_a_cpu(device, together):
    texts, both_inside = [dna(300, seed) for seed in range(2)], threading.Barrier(2)
    network = with_tables(Network(resolve("TEs", {"widths": [8]}).model, 2, 2), texts).eval().to(device)

    def forward(codes, lengths, tracks):
        assert codes.device.type == lengths.device.type == device
        with suppress(threading.BrokenBarrierError):
            both_inside.wait(60 if together else 0.5)
        return torch.zeros(len(codes), 2)

    network.forward = forward
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda text: score(network, [encode(text)]), texts))
    assert both_inside.broken != together


def test_a_gpu_pads_a_batch_to_one_of_few_widths_just_above_its_longest_row():
    def width(length):
        batches = setting("library", "meta", [length, 20], window=16384, indels=0, widths=[4])[2]
        return batches[0][0].shape[1]

    widths = {length: width(length) for length in range(2048, 4097, 128)}
    assert all(length <= width <= 1.25 * length for length, width in widths.items())
    assert len(set(widths.values())) == 5
    assert width(20_000) == 16384


@pytest.mark.parametrize(("preset", "window"), [("library", 16384), ("default", 2048), ("default", 16384)])
def test_what_a_gpu_keeps_for_a_backward_pass_is_bounded(preset, window):
    _, step, (batch,) = setting(preset, "meta", [window, *[40] * 127], window=window, batch_size=128)

    def gibibytes(rows):
        kept = {}
        with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.setdefault(id(x), x), lambda x: x):
            step(rows)
        return sum(x.nbytes for x in kept.values()) / 2**30

    parts = step.parts(batch)
    assert sum(len(part[0]) for part in parts) == 128
    assert gibibytes(parts[0]) < 1.5 < gibibytes(batch)


def locator_task(device, elements=10_000):
    copies = Sequences([encode(dna(150))] * elements)
    return LocatorTask(resolve("default", {}), copies, encode(dna(5000)), torch.device(device))


def test_a_gpu_trains_the_locator_on_no_fewer_rows_in_no_more_steps():
    def steps_and_rows(device, elements):
        task = locator_task(device, elements)
        return sum(task.epoch_steps), sum(task.epoch_steps) * len(next(task.batches(0))[0])

    for elements in (50, 3000, 10_000):
        (cpu_steps, cpu_rows), (gpu_steps, gpu_rows) = (steps_and_rows(name, elements) for name in ("cpu", "meta"))
        assert (gpu_steps <= cpu_steps, gpu_rows >= cpu_rows) == (True, True)
    assert gpu_steps <= cpu_steps / 3


def test_the_locators_step_never_reads_a_value_from_its_device():
    task = locator_task("meta")
    task.network.to("meta")
    BatchLoss(task, 0, 1)(next(task.batches(0))).backward()
    assert torch.nn.utils.clip_grad_norm_(task.network.parameters(), 1.0).is_meta


class PeakMemory(TorchDispatchMode):
    """The most bytes that the results of operations hold at a time."""

    def __init__(self):
        super().__init__()
        self.peak, self._storages = 0, weakref.WeakSet()

    def __torch_dispatch__(self, operation, types, arguments=(), named=None):
        results = operation(*arguments, **(named or {}))
        self._storages |= {x.untyped_storage() for x in (results if isinstance(results, tuple | list) else [results])}
        self.peak = max(self.peak, sum(storage.nbytes() for storage in self._storages))
        return results


@pytest.mark.parametrize("gibibytes", [8, 24, 80])
def test_a_scan_takes_up_to_a_quarter_of_a_gpus_memory(monkeypatch, gibibytes):
    memory, locator = gibibytes * 2**30, locator_task("meta").network.eval().to("meta")
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: SimpleNamespace(total_memory=memory))
    codes = torch.zeros(1, 2 * locator.bases_at_once(), dtype=torch.uint8, device="meta")
    with torch.no_grad(), PeakMemory() as used:
        locator(codes)
    assert memory / 16 < used.peak < memory / 4


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.slow
def test_a_network_compiles_to_one_graph(preset):
    network, _, batches = setting(preset, "cpu", dropout=0)
    codes, lengths, _ = batches[0]
    torch.compiler.reset()
    compiled = torch.compile(network.forward, backend="eager", fullgraph=True)
    assert_close(compiled(codes, lengths), network(codes, lengths), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("preset", ["default", "euclidean"])
def test_bfloat16_changes_only_the_convolutions_and_only_in_training(preset):
    (full, _, batches), (half, _, _) = (
        setting(preset, "cpu", **TINY, dropout=0, conv_precision=name) for name in ("float32", "bfloat16")
    )
    batch = batches[0][:2]
    assert torch.equal(half.eval()(*batch), full.eval()(*batch))
    rough, exact = half.train()(*batch), full.train()(*batch)
    assert rough.dtype == torch.float32
    assert 1e-5 < (rough - exact).abs().max() < 0.03 * exact.abs().max()


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate"), "The GPU ran out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "Out of memory"),
    ],
)
@pytest.mark.slow
def test_running_out_of_memory_gives_advice(cli, motif_set, trained, monkeypatch, failure, advice):
    def fail(*arguments):
        raise failure

    monkeypatch.setattr(Network, "forward", fail)
    training = cli("train", "--dataset", motif_set, *TINY_FLAGS)
    assert (training.status, advice in training.err, "training.batch_size" in training.err) == (1, True, True)
    predicting = cli("predict", motif_set / "test.csv", "--model", trained.path)
    assert (predicting.status, advice in predicting.err) == (1, True)


@gpu
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_model_trained_on_a_gpu_predicts_the_same_on_a_cpu(motif_set, precision):
    model = pvgenome.train(motif_set, overrides=TINY | {"conv_precision": precision}, epochs=8, device="cuda")
    assert model.info["scores"]["test"] > 0.8
    on_cpu = pvgenome.load(model.path, device="cpu").predict(motif_set / "test.csv")
    pd.testing.assert_frame_equal(model.predict(motif_set / "test.csv"), on_cpu, atol=1e-4)


@gpu
def test_a_model_with_evidence_trained_on_a_gpu_predicts_the_same_on_a_cpu():
    library = write_fasta("library.fa", element_records(150))
    model = pvgenome.train(library, config="TEs", overrides=SMALL, device="cuda")
    on_cpu = pvgenome.load(model.path, device="cpu").predict(library)
    pd.testing.assert_frame_equal(model.predict(library), on_cpu, atol=1e-4)


@gpu
@pytest.mark.parametrize("name", ["SINEs", "TEs"])
def test_a_gpu_finds_the_repeats_that_a_cpu_finds(name):
    """With the TEs model, this is ``annotate``. Rounding can move an edge."""

    def bases(device):
        hits = pvgenome.load(name, device=device).scan(Path(__file__).parents[2] / "examples/genome.fa.gz")
        return {(hit.contig, at, hit.label) for hit in hits.itertuples() for at in range(hit.start, hit.end)}

    want = bases("cpu")
    assert len(bases("cuda") ^ want) < 0.01 * len(want)


@gpu
def test_compiling_for_a_gpu_passes_its_check(motif_set, caplog):
    model = pvgenome.train(motif_set, overrides=TINY | {"compile": True}, epochs=8, device="cuda")
    assert "Compiling failed" not in caplog.text
    assert model.info["scores"]["test"] > 0.8


@gpu
def test_no_step_on_a_gpu_waits_for_it():
    network, step, _ = setting("default", "cuda")
    rest = step.task.batches(0)
    step(next(rest)).backward()
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(next(rest)).backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
