"""Prints the numbers that trajectory_test.go pins, from PyTorch in float64.

Weights and views are a hash of their position, which the test computes too.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

PAIRS = 8


def noise(key: int, count: int) -> Tensor:
    """random.Key(key).At(i), as multiples of 2⁻²³ in [−1, 1)."""
    z = np.uint64(key) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return torch.tensor(((z ^ z >> np.uint64(31)) >> np.uint64(40)) / 2**23 - 1)


def normed(inputs: int, outputs: int, window: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, window, stride, window // 2, bias=False), nn.BatchNorm2d(outputs)]


def hidden(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)]


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.main = nn.Sequential(*normed(inputs, outputs, 3, stride), nn.ReLU(), *normed(outputs, outputs, 3, 1))
        self.skip = nn.Sequential(*(normed(inputs, outputs, 1, stride) if stride > 1 else []))

    def forward(self, x: Tensor) -> Tensor:
        return (self.main(x) + self.skip(x)).relu()


def mlp() -> list[nn.Module]:
    return [nn.Flatten(), nn.Linear(12, 20), nn.ReLU(), nn.Linear(20, 6)]


def convnet() -> list[nn.Module]:
    layers = []
    for inputs, outputs, stride in (3, 32, 1), (32, 64, 2), (64, 128, 2), (128, 256, 2):
        layers += [*normed(inputs, outputs, 3, stride), nn.ReLU()]
    return [*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), *hidden(256, 512), nn.ReLU(), nn.Linear(512, 6)]


def resnet18() -> list[nn.Module]:
    layers = [*normed(3, 64, 3, 1), nn.ReLU()]
    for inputs, outputs, stride in (64, 64, 1), (64, 128, 2), (128, 256, 2), (256, 512, 2):
        layers += [Residual(inputs, outputs, stride), Residual(outputs, outputs, 1)]
    return [*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), *hidden(512, 2048), nn.ReLU(), *hidden(2048, 6)]


def views(step: int, height: int, width: int, channels: int) -> Tensor:
    size = PAIRS * height * width * channels
    shared = noise(1000 + step, size)
    both = torch.cat([shared + noise(offset + step, size) / 4 for offset in (2000, 3000)])
    return both.view(-1, height, width, channels).permute(0, 3, 1, 2)


def spectral_loss(z: Tensor, clip: float) -> Tensor:
    if clip:
        z = z * (math.sqrt(clip) / z.norm(dim=1, keepdim=True)).clamp(max=1)
    inner = z[:PAIRS] @ z[PAIRS:].T
    return (inner[~torch.eye(PAIRS, dtype=bool)].square().mean() - 2 * inner.diag().mean()) / (clip or 1)


def run(
    layers: Callable[[], list[nn.Module]],
    shape: tuple[int, int, int],
    make_optimiser: Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer],
    clip: float,
    steps: int,
    warm: int,
) -> None:
    model = nn.Sequential(*layers()).double()
    for key, layer in enumerate(m for m in model.modules() if isinstance(m, (nn.Conv2d, nn.Linear))):
        weight = layer.weight.data
        ours = weight.permute(2, 3, 1, 0) if weight.dim() == 4 else weight.T
        ours.copy_(noise(key, weight.numel()).view(ours.shape) / math.sqrt(weight[0].numel()))
        if layer.bias is not None:
            layer.bias.data.zero_()
    optimiser = make_optimiser(model.parameters())
    schedule = torch.optim.lr_scheduler.SequentialLR(
        optimiser,
        [
            torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: (step + 1) / warm),
            torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps - warm),
        ],
        [warm],
    )
    losses = []
    for step in range(steps):
        optimiser.zero_grad()
        loss = spectral_loss(model(views(step, *shape)), clip)
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    for i in range(8):  # batch norm's statistics are measured afresh
        for layer in model.modules():
            layer.momentum = 0.1 / (1 - 0.9 ** (i + 1))
        model(views(steps + i, *shape))
    outputs = model.eval()(views(steps, *shape))[0].tolist()
    print(layers.__name__, *(", ".join(f"{x:.7g}" for x in values) for values in (losses, outputs)), sep="\n")


run(mlp, (1, 1, 12), lambda p: torch.optim.SGD(p, 0.2, momentum=0.9, weight_decay=0.05), 0, 8, 2)
run(convnet, (10, 9, 3), lambda p: torch.optim.AdamW(p, 1e-3, weight_decay=5), 1, 6, 2)
run(resnet18, (9, 9, 3), lambda p: torch.optim.SGD(p, 0.002, momentum=0.9, weight_decay=5e-4), 1, 2, 1)
