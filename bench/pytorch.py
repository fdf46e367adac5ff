"""eigenpair's encoders, loss and default augmentations in PyTorch, written to be fast on a CPU.

Views are made a batch at a time on tensors, and images are channels-last.
"""

import math
import time

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, stride: int, window: int = 3) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, window, stride, window // 2, bias=False), nn.BatchNorm2d(outputs)]


def hidden(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(True)]


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *convolution(inputs, outputs, stride), nn.ReLU(True), *convolution(outputs, outputs, 1)
        )
        self.skip = nn.Sequential(*(convolution(inputs, outputs, stride, 1) if stride > 1 else []))

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.skip(x)).relu_()


def network(encoder: str, channels: int) -> nn.Module:
    pool = [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    if encoder == "mlp":
        return nn.Sequential(*hidden(channels, 256), *hidden(256, 256), nn.Linear(256, 64))
    if encoder == "convnet":
        layers = []
        for shape in (channels, 32, 1), (32, 64, 2), (64, 128, 2), (128, 256, 2):
            layers += [*convolution(*shape), nn.ReLU(True)]
        layers += [*pool, *hidden(256, 512), nn.Linear(512, 128)]
    else:
        layers = [*convolution(channels, 64, 1), nn.ReLU(True)]
        for inputs, outputs in (64, 64), (64, 128), (128, 256), (256, 512):
            layers += [Residual(inputs, outputs, outputs // inputs), Residual(outputs, outputs, 1)]
        layers += [*pool, *hidden(512, 2048), nn.Linear(2048, 1000, bias=False), nn.BatchNorm1d(1000)]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def around(centre: float, change: float, *shape: int) -> Tensor:
    return centre + change * (2 * torch.rand(*shape) - 1)


def image_views(data: Tensor, chosen: Tensor) -> Tensor:
    """Returns the views of AUGMENT."""
    images = data[chosen]
    n = len(chosen)
    colour = data.shape[1] == 3
    least = 0.35 if colour else 0.4
    area, stretch = least + (1 - least) * torch.rand(n), (4 / 3) ** around(0, 1, n)
    sides = torch.stack([area * stretch, area / stretch], 1).sqrt().clamp(max=1)
    shift = around(0, 1, n, 2) * (1 - sides)
    sides[:, 0] *= torch.rand(n).sub(0.5).sign()
    grid = functional.affine_grid(
        torch.cat([sides.diag_embed(), shift[..., None]], 2), images.shape, align_corners=False
    )
    views = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    views = torch.lerp(views.mean((1, 2, 3), keepdim=True), views, around(1, 0.4, n, 1, 1, 1)) * around(
        1, 0.4, n, 1, 1, 1
    )
    if colour:
        saturation = around(1, 0.4, n, 1, 1, 1) * (torch.rand(n, 1, 1, 1) >= 0.2)
        views = torch.lerp(views.mean(1, keepdim=True), views, saturation) * around(1, 0.1, n, 3, 1, 1)
    return views.clamp_(0, 1).contiguous(memory_format=torch.channels_last)


def row_views(data: Tensor, chosen: Tensor) -> Tensor:
    """Returns the views of AUGMENT."""
    views = data[chosen]
    rows, columns = (torch.rand(views.shape) < 0.2).nonzero(as_tuple=True)
    views[rows, columns] = data[torch.randint(len(data), rows.shape), columns]
    return views.add_(torch.randn(views.shape), alpha=0.1)


# What those are called in eigenpair, by the number of channels.
AUGMENT = {None: "swap=0.2,noise=0.1", 1: "crop=0.4,flip,jitter=0.4", 3: "crop=0.35,flip,jitter=0.4,grey=0.2,tint=0.1"}


def loss(outputs: Tensor, clip: float) -> Tensor:
    first, second = (outputs * (math.sqrt(clip) / outputs.norm(dim=1, keepdim=True)).clamp(max=1)).chunk(2)
    inner, n = first @ second.T, len(first)
    return ((inner.square().sum() - inner.diag().square().sum()) / (n * (n - 1)) - 2 * inner.diag().mean()) / clip


def samples_per_second(encoder: str, data: Tensor, batch: int, steps: int, precision: str) -> float:
    """Trains on rows, or on N × C × H × W images. Two more steps come first, and are not timed."""
    model, views = network(encoder, data.shape[1]), row_views if encoder == "mlp" else image_views
    if encoder == "resnet18":
        clip, optimizer = 1, torch.optim.SGD(model.parameters(), 0.06, momentum=0.9, weight_decay=5e-4, fused=True)
    else:
        clip, optimizer = 10, torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.05, fused=True)
    for step in range(-2, steps):
        if step == 0:
            start = time.perf_counter()
        inputs = views(data, torch.randint(len(data), (batch,)).repeat(2))
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
            outputs = model(inputs)
        optimizer.zero_grad()
        loss(outputs.float(), clip).backward()
        optimizer.step()
    return steps * batch / (time.perf_counter() - start)


def logistic_accuracy(
    features: Tensor, labels: Tensor, test_features: Tensor, test_labels: Tensor, penalty: float
) -> float:
    """Fits multinomial logistic regression, with a penalty of this times ‖W‖²/2 on the summed loss."""
    probe = nn.Linear(features.shape[1], int(labels.max()) + 1)
    nn.init.zeros_(probe.weight)
    nn.init.zeros_(probe.bias)
    optimizer = torch.optim.LBFGS(probe.parameters(), max_iter=150, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimizer.zero_grad()
        value = functional.cross_entropy(probe(features), labels) + penalty / 2 * probe.weight.square().sum() / len(
            labels
        )
        value.backward()
        return value

    optimizer.step(objective)
    return float((probe(test_features).argmax(1) == test_labels).float().mean().item())
