"""Trains a small transformer, and prints the seconds that its loop took."""
import time

import torch

STEPS = 200

layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).cuda()
optimizer = torch.optim.Adam(model.parameters())
inputs = torch.randn(32, 128, 512, device="cuda")


def train(steps):
    for _ in range(steps):
        loss = torch.nn.functional.mse_loss(model(inputs), inputs)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()


train(5)
start = time.perf_counter()
train(STEPS)
print(time.perf_counter() - start)
