"""Tuned PyTorch: all the networks at once by `vmap`, fused Adam, and on a GPU a CUDA graph."""

from collections.abc import Callable

import torch
from torch import nn

from benchmarks.peers.workload import Array, Workload


class TorchFolds:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        on_gpu = torch.cuda.is_available()
        device = "cuda" if on_gpu else "cpu"
        self._windows = torch.tensor(workload.windows, device=device).mT.contiguous()
        labels = torch.tensor(workload.labels, device=device)
        self._labels, self._learned = labels.nan_to_num(), (~labels.isnan()).float()
        self._jitter = torch.tensor(workload.jitter, device=device)[:, None]
        self._network = _network(workload).to(device)
        self._weights, _ = torch.func.stack_module_state([self._network] * labels.shape[1])
        self._rate = torch.tensor(workload.learning_rate, device=device)
        self._optimiser = torch.optim.Adam(
            self._weights.values(), self._rate, amsgrad=True, fused=True, capturable=on_gpu
        )
        self._batch = torch.arange(workload.batch_size, device=device)
        self._step = _as_cuda_graph(self._train_batch) if on_gpu else self._train_batch

    def train_epoch(self, rate_share: float) -> None:
        self._rate.fill_(rate_share * self._workload.learning_rate)
        order = torch.randperm(len(self._labels), device=self._batch.device)
        for batch in order.split(len(self._batch)):
            if len(batch) == len(self._batch):
                self._batch.copy_(batch)
                self._step()
        self._rate.item()  # waits for the device

    def predict(self) -> Array:
        """As (network, window)."""
        with torch.no_grad():
            return self._forward(self._windows).cpu().numpy()

    def _forward(self, x: torch.Tensor) -> torch.Tensor:
        def one_network(weights: dict[str, torch.Tensor]) -> torch.Tensor:
            return torch.func.functional_call(self._network, weights, x)[:, 0]

        return torch.vmap(one_network)(self._weights)

    def _train_batch(self) -> None:
        x = self._windows[self._batch]
        x = x + self._jitter * torch.randn_like(x[:, :, :1])
        learned = self._learned[self._batch].T
        errors = (self._forward(x) - self._labels[self._batch].T).square() * learned
        self._optimiser.zero_grad()
        (errors.sum(dim=1) / learned.sum(dim=1)).sum().backward()
        self._optimiser.step()


def _network(workload: Workload) -> nn.Module:
    _, steps, channels = workload.windows.shape
    layers: list[nn.Module] = []
    for filters, kernel in workload.convolutions.tolist():
        layers += [nn.Conv1d(channels, filters, kernel, padding="same"), nn.ReLU()]
        channels = filters
    head = [nn.Linear(steps * channels, workload.dense), nn.ReLU(), nn.Linear(workload.dense, 1)]
    return nn.Sequential(*layers, nn.Flatten(), *head)


def _as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        for _warm_up in range(3):
            step()
    stream.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay
