"""Measures `eigenpair train`.

    speed    samples a second beside PyTorch, taking turns
    images   a probe's accuracy on pixels, and on the untrained and the trained encoder
    pairs    the same for features with pairs, beside features averaged over neighbours

For speed and images, FOLDER has {train,test}-{images,labels}.npy, of uint8 N × H × W × C and N.
For pairs it has features.csv.gz, pairs.tsv, train.tsv and test.tsv, with ids that count from 0.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from typing import Any

import numpy as np
import pytorch
import torch

# Batch and steps. A smaller batch than its default keeps resnet18's run short.
RUNS = {"convnet": (256, 20), "resnet18": (64, 8), "mlp": (256, 200)}


def eigenpair(options: argparse.Namespace, *words: object) -> Any:
    """Returns a command's JSON."""
    return json.loads(subprocess.check_output([options.binary, *map(str, words), "--json", "--quiet"]))


def speed(options: argparse.Namespace, folder: str, scratch: str) -> None:
    path = f"{folder}/train-images.npy"
    images = np.load(path)
    data = (torch.from_numpy(images).permute(0, 3, 1, 2) / 255).contiguous()
    for encoder in options.encoders:
        batch, steps = RUNS[encoder]
        file = f"{scratch}/samples.npy"
        samples, channels = data, images.shape[3]
        if encoder == "mlp":
            samples, channels = data.flatten(1), None
            np.save(file, images.reshape(len(images), -1))
        elif encoder == "resnet18":  # our command ends by encoding every sample, which would take long
            samples = data[: batch * steps]
            np.save(file, images[: batch * steps])
        else:
            file = path
        for precision in options.precisions:
            our_runs, their_runs = [], []
            for _ in range(options.runs):
                our_runs.append(
                    eigenpair(
                        options,
                        "train",
                        file,
                        "-o",
                        f"{scratch}/model",
                        "--encoder",
                        encoder,
                        "--precision",
                        precision,
                        "--batch",
                        batch,
                        "--max-steps",
                        steps,
                        "--augment",
                        pytorch.AUGMENT[channels],
                    )["images_per_second"]
                )
                their_runs.append(pytorch.samples_per_second(encoder, samples, batch, steps, precision))
            ours, theirs = statistics.median(our_runs), statistics.median(their_runs)
            speeds = f"{ours:8.0f} a second, PyTorch {theirs:6.0f}"
            print(f"  {encoder:9}{precision:9}{speeds}: {ours / theirs:.1f} times", flush=True)


def images(options: argparse.Namespace, folder: str, scratch: str) -> None:
    pixels, test_pixels = (
        torch.from_numpy(np.load(f"{folder}/{part}-images.npy")).flatten(1).float() for part in ("train", "test")
    )
    labels, test_labels = (
        torch.from_numpy(np.load(f"{folder}/{part}-labels.npy")).long() for part in ("train", "test")
    )
    mean, deviation = pixels.mean(0), pixels.std(0) + 1e-6
    pixels, test_pixels = pixels.sub_(mean).div_(deviation), test_pixels.sub_(mean).div_(deviation)
    counts = len(labels), 1000
    for count in counts:
        with open(f"{scratch}/{count}.csv", "w") as file:
            file.write("id,label\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels[:count].tolist())))

    def show(name: str, accuracies: list[float]) -> None:
        print(
            f"  {name:12}"
            + ", ".join(f"{a:.4f} with {count} labels" for a, count in zip(accuracies, counts, strict=True)),
            flush=True,
        )

    show(
        "pixels",
        [pytorch.logistic_accuracy(pixels[:count], labels[:count], test_pixels, test_labels, 10) for count in counts],
    )
    del pixels
    for epochs in sorted({0, options.epochs}):
        eigenpair(options, "train", f"{folder}/train-images.npy", "--epochs", epochs, "-o", f"{scratch}/model")
        test = "--test-data", f"{folder}/test-images.npy", "--test", f"{folder}/test-labels.npy"
        show(
            f"{epochs} epochs",
            [
                eigenpair(options, "probe", f"{scratch}/model", f"{scratch}/{count}.csv", *test)["accuracy"]
                for count in counts
            ],
        )


def pairs(options: argparse.Namespace, folder: str, scratch: str) -> None:
    table = torch.from_numpy(np.loadtxt(f"{folder}/features.csv.gz", np.float32, delimiter=",", skiprows=1))
    features = table[table[:, 0].argsort(), 1:]
    edges, known, test = (
        torch.from_numpy(np.loadtxt(f"{folder}/{name}.tsv", np.int64)).T for name in ("pairs", "train", "test")
    )
    adjacency = torch.eye(len(features))
    adjacency[edges[0], edges[1]] = adjacency[edges[1], edges[0]] = 1
    scale = adjacency.sum(1).rsqrt()
    adjacency, features = (
        (scale[:, None] * adjacency * scale).to_sparse(),
        features / features.sum(1, keepdim=True).clamp(min=1),
    )
    for name, x in ("features", features), ("averaged twice", adjacency @ (adjacency @ features)):
        best = max(pytorch.logistic_accuracy(x[known[0]], known[1], x[test[0]], test[1], 10.0**-i) for i in range(5))
        print(f"  {name:16}{best:.3f}, with the best of five penalties on the test", flush=True)
    for name, flags in ("untrained", ["--epochs", 0]), ("trained", []):
        accuracies: dict[int, list[float]] = {1: [], 4: []}
        for seed in range(options.runs):
            eigenpair(
                options,
                "train",
                f"{folder}/features.csv.gz",
                "--pairs",
                f"{folder}/pairs.tsv",
                "--seed",
                seed,
                "-o",
                f"{scratch}/model",
                *flags,
            )
            for ensemble, found in accuracies.items():
                found.append(
                    eigenpair(
                        options,
                        "probe",
                        f"{scratch}/model",
                        f"{folder}/train.tsv",
                        "--test",
                        f"{folder}/test.tsv",
                        "--ensemble",
                        ensemble,
                    )["accuracy"]
                )
        print(
            f"  {name:16}"
            + "; ".join(f"--ensemble {n}: mean {statistics.mean(a):.3f} of {a}" for n, a in accuracies.items()),
            flush=True,
        )


def main() -> None:
    jobs = {job.__name__: job for job in (speed, images, pairs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folders", nargs="+", metavar="FOLDER")
    parser.add_argument("--binary", default="eigenpair")
    parser.add_argument("--runs", type=int, default=3, help="turns for speed, and seeds for pairs")
    parser.add_argument("--epochs", type=int, default=10, help="for images")
    parser.add_argument("--encoders", nargs="+", choices=RUNS, default=list(RUNS), help="for speed")
    parser.add_argument("--precisions", nargs="+", default=["float32", "bfloat16"], help="for speed")
    options = parser.parse_args()
    for folder in options.folders:
        print(os.path.basename(os.path.normpath(folder)), flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            jobs[options.job](options, folder, scratch)


if __name__ == "__main__":
    main()
