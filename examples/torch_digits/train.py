"""A small convolutional network on scikit-learn's digits, tuned by SearchRun."""

import torch
from searchrun_trial import Trial
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

PATIENCE = 6

trial = Trial()
genes = trial.genes
torch.manual_seed(trial.seed)

pixels, digits = load_digits(return_X_y=True)
images = torch.tensor(pixels / 16, dtype=torch.float32).reshape(-1, 1, 8, 8)
x, x_held, y, y_held = train_test_split(images, torch.tensor(digits), random_state=0)

model = nn.Sequential(
    nn.Conv2d(1, genes["channels"], 3),
    nn.BatchNorm2d(genes["channels"]) if genes["normalise"] else nn.Identity(),
    nn.ReLU(),
    nn.Flatten(),
    nn.Dropout(genes["dropout"]),
    nn.Linear(36 * genes["channels"], 10),
)
if genes["optimiser"] == "sgd":
    optimiser = torch.optim.SGD(model.parameters(), genes["rate"], momentum=genes["momentum"])
else:
    optimiser = torch.optim.Adam(model.parameters(), genes["rate"])
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, trial.full_epochs)
parts = {"model": model, "optimiser": optimiser, "schedule": schedule}

losses = []
if trial.epoch:
    saved = torch.load(trial.checkpoint / "state.pt")
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    losses = saved["losses"]

for epoch in trial.epochs():
    if losses and min(losses) not in losses[-PATIENCE:]:
        break
    torch.manual_seed(1000 * trial.seed + epoch)  # so that a resumed trial draws the same batches
    model.train()
    for batch in torch.randperm(len(x)).split(64):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    schedule.step()

    model.eval()
    with torch.no_grad():
        losses.append(nn.functional.cross_entropy(model(x_held), y_held).item())
    trial.report(loss=losses[-1])

state = {name: part.state_dict() for name, part in parts.items()}
torch.save(state | {"losses": losses}, trial.checkpoint / "state.pt")
torch.save(model.state_dict(), trial.artifacts / "weights.pt")
