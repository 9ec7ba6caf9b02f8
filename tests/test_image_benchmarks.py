"""The papers' image experiments, on small made-up images."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from papers import image_training
from papers.image_sets import ImageSet, Split, Squares, read_images
from papers.image_training import HEADS, Machine, from_scratch, learning_rate, on_frozen
from papers.resnet import ResNet18
from papers.stopping import Budget
from PIL import Image
from safetensors.torch import save_file

from pvgenome import InputError

ROOT = Path(__file__).parent.parent
CPU = Machine(torch.device("cpu"), 0)


def colours(count, side=8, seed=0):
    """Noise that leans to red, green or blue."""
    labels = np.arange(count) % 3
    noise = np.random.default_rng(seed).integers(100, size=(count, side, side, 3))
    return Split((noise + 150 * np.eye(3)[labels, None, None]).astype(np.uint8), labels)


def write_folders(root, split, inner=""):
    for number, (image, label) in enumerate(zip(*split, strict=True)):
        (folder := Path(root, f"n0{label}", inner)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number:03}.PNG")


def images(*arguments):
    command = [sys.executable, ROOT / "benchmarks/images.py", "--device", "cpu", "--seeds", "1", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return float(done.stdout.split("|")[-2])


def contents(split):
    return sorted((int(label), split.picture(index).tobytes()) for index, label in enumerate(split.labels))


@pytest.mark.slow
def test_the_recipe_learns_from_an_image_folder():
    write_folders("set/train", colours(12))
    write_folders("set/val", colours(30, seed=1))
    assert images("recipe", "--data", "set", "--head", "BMLR-P", "--epochs", 25) > 90


@pytest.mark.slow
def test_a_head_learns_on_the_features_of_given_weights():
    torch.manual_seed(0)
    save_file(ResNet18(small=False).state_dict() | {"fc.bias": torch.zeros(1000)}, "weights.safetensors")
    (train_images, train_labels), (test_images, test_labels) = colours(30), colours(12, seed=1)
    np.savez(
        "set", train_images=train_images, train_labels=train_labels, test_images=test_images, test_labels=test_labels
    )
    assert images("frozen", "--data", ".", "--head", "PV", "--weights", "weights.safetensors") > 90


@pytest.mark.slow
@pytest.mark.parametrize("head", HEADS)
def test_every_head_learns(head):
    torch.manual_seed(0)
    features = torch.randn(3, 512)[torch.arange(360) % 3] + 2 * torch.randn(360, 512)
    assert on_frozen(ImageSet("toy", colours(300), colours(60)), features, head, [0], Budget(8, 8))[0].score > 0.9


def test_the_network_has_the_published_size_and_the_rate_the_published_steps():
    assert sum(weight.numel() for weight in ResNet18(small=False).parameters()) + 513 * 1000 == 11_689_512
    rates = [learning_rate(epoch, 200) for epoch in (0, 59, 60, 119, 120, 160, 199)]
    assert rates == pytest.approx([0.1, 0.1, 0.02, 0.02, 0.004, 0.0008, 0.0008])


@pytest.mark.slow
def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(monkeypatch):
    data = ImageSet("toy", colours(6), colours(3))
    from_scratch(data, "PV", 0, 2, CPU, Path("whole.pt"))
    with monkeypatch.context() as patch:
        patch.setattr(image_training, "learning_rate", lambda epoch, _: sys.exit() if epoch else 0.1)
        with pytest.raises(SystemExit):
            from_scratch(data, "PV", 0, 2, CPU, Path("stopped.pt"))
    from_scratch(data, "PV", 0, 2, CPU, Path("stopped.pt"))
    torch.testing.assert_close(torch.load("stopped.pt")[0], torch.load("whole.pt")[0], rtol=0, atol=0)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_the_recipe_learns_on_a_gpu():
    data = ImageSet("toy", colours(600, side=32), colours(60, side=32, seed=1))
    assert from_scratch(data, "PV", 0, 20, Machine(torch.device("cuda"), 2), Path("run.pt")).score > 0.9


def test_every_layout_gives_the_same_images():
    train, test = colours(6, side=32), colours(3, side=32, seed=1)
    write_folders("imagenet/train", train)
    write_folders("imagenet/val", test)
    Path("imagenet/train/n00/._000.PNG").write_bytes(b"\0")

    write_folders("tiny/train", train, "images")
    Path("tiny/train/n00/n00_boxes.txt").touch()
    write_folders("tiny/test", Split(train.images, [9] * 6))
    Path("tiny/val/images").mkdir(parents=True)
    for number, image in enumerate(test.images):
        Image.fromarray(image).save(f"tiny/val/images/val_{number}.png")
    lines = (f"val_{number}.png\tn0{label}\t0\t0\t9\t9\r\n" for number, label in enumerate(test.labels))
    Path("tiny/val/val_annotations.txt").write_text("".join(lines), encoding="utf-8-sig")

    for folder, key, names in [
        ("ten", "labels", ["data_batch_1", "test_batch", "batches.meta"]),
        ("hundred", "fine_labels", ["train", "test", "meta"]),
    ]:
        Path(folder).mkdir()
        for name, split in zip(names, (train, test, test), strict=True):
            planes = np.concatenate([split.images[..., colour].reshape(-1, 1024) for colour in range(3)], axis=1)
            Path(folder, name).write_bytes(pickle.dumps({"data": planes, key: split.labels.tolist()}, protocol=3))

    for name in ("imagenet", "tiny", "ten", "hundred"):
        data = read_images(Path(name))
        assert (contents(data.train), contents(data.test), data.side) == (contents(train), contents(test), 32)
        assert data.name not in ("imagenet", "cifar10"), "a part of a set must not stand beside the published figures"


def test_photographs_of_any_shape_and_colour_become_squares():
    for split, (mode, size) in zip(["train", "val"] * 2, [("L", (500, 90)), ("CMYK", (70, 300))] * 2, strict=True):
        Path("set", split, "a").mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, "grey").convert(mode).save(Path("set", split, "a/1.JPEG"))
    data = read_images(Path("set"))
    for square, _ in [Squares(data.train, data.side, training=True)[0], Squares(data.test, data.side)[0]]:
        assert square.shape == (224, 224, 3)
        assert (square.int() - 128).abs().max() < 3


def test_what_cannot_be_read_is_named():
    write_folders("set/train", colours(3))
    with pytest.raises(InputError, match="test has no folders of images"):
        read_images(Path("set"))
    write_folders("set/val", colours(3))
    Path("set/val/n00/000.PNG").write_text("not found")
    with pytest.raises(InputError, match=r"000\.PNG is no readable image"):
        read_images(Path("set")).test.picture(0)
    for name in ("meta", "train", "test"):
        Path(name).write_bytes(pickle.dumps({"data": Path("elsewhere")}))
    with pytest.raises(InputError, match="no part of CIFAR"):
        read_images(Path())
