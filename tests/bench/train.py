"""Trains a transformer at two sizes, and prints the seconds that each loop took."""
import time

import torch

# The first waits for Python to launch each small kernel, and the second for the GPU.
SIZES = {"small": (512, 4, (32, 128), 200), "large": (1024, 12, (16, 512), 20)}


def train(model, optimizer, inputs, steps):
    for _ in range(steps):
        loss = torch.nn.functional.mse_loss(model(inputs), inputs)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()


for name, (width, layers, batch, steps) in SIZES.items():
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, layers).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    inputs = torch.randn(*batch, width, device="cuda")
    train(model, optimizer, inputs, 5)
    start = time.perf_counter()
    train(model, optimizer, inputs, steps)
    print(name, time.perf_counter() - start)
