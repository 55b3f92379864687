"""An ordinary PyTorch script written for wandb. Only its import line was changed.

    python examples/wandb_script.py --width 32 --seed 0

It tells four synthetic hand movements apart, in a few seconds on a CPU.
"""

import argparse
import math
import os

import matplotlib.pyplot as plt
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import signlab as wandb

CLASSES = ["line", "arc", "circle", "zigzag"]


def strokes(count, seed):
    """Noisy paths of 24 points, each turned by a random angle."""
    random, t = torch.Generator().manual_seed(seed), torch.linspace(-1, 1, 24)
    shapes = torch.stack([t + 0j, t + 0.5j * t**2, torch.exp(1j * math.pi * t), t + 0.3j * torch.sin(9 * t)])
    labels = torch.randint(len(CLASSES), (count,), generator=random)
    paths = torch.view_as_real(shapes[labels] * torch.exp(1j * torch.randn(count, 1, generator=random)))
    return TensorDataset(paths + 0.3 * torch.randn(paths.shape, generator=random), labels)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--rate", type=float, default=0.01)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    wandb.login()
    wandb.init(project="synthetic-strokes", group=f"width {args.width}", tags=["synthetic"], config=args)
    wandb.define_metric("val/*", step_metric="epoch")
    wandb.define_metric("val/accuracy", summary="max")
    config = wandb.config

    torch.manual_seed(config.seed)
    loader = DataLoader(strokes(1024, seed=1), batch_size=32, shuffle=True, num_workers=1)
    paths, labels = strokes(256, seed=2).tensors
    model = nn.Sequential(nn.Flatten(), nn.Linear(48, config.width), nn.ReLU(), nn.Linear(config.width, len(CLASSES)))
    optimizer, criterion = torch.optim.Adam(model.parameters(), lr=config.rate), nn.CrossEntropyLoss()
    wandb.config.update({"parameters": sum(p.numel() for p in model.parameters())})
    wandb.watch(model, criterion, log="all", log_freq=64)

    for epoch in range(config.epochs):
        for inputs, targets in loader:
            loss = criterion(model(inputs), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            wandb.log({"train/loss": loss})
        with torch.no_grad():
            scores = model(paths)
        accuracy = (scores.argmax(1) == labels).float().mean()
        wandb.log({"epoch": epoch, "val/loss": criterion(scores, labels), "val/accuracy": accuracy})

    predicted = scores.argmax(1)
    mistakes = wandb.Table(columns=["number", "true", "predicted"])
    for number in torch.nonzero(predicted != labels).flatten().tolist():
        mistakes.add_data(number, CLASSES[labels[number]], CLASSES[predicted[number]])
    plt.plot(*paths[0].T, marker="o")
    confusions = wandb.plot.confusion_matrix(y_true=labels.tolist(), preds=predicted.tolist(), class_names=CLASSES)
    wandb.log({"mistakes": mistakes, "stroke": wandb.Image(plt, caption=CLASSES[labels[0]]), "confusions": confusions})
    wandb.run.summary["mistaken"] = len(mistakes.data)
    torch.save(model.state_dict(), os.path.join(wandb.run.dir, "model.pt"))  # noqa: PTH118
    wandb.finish()


if __name__ == "__main__":
    main()
