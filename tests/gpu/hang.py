"""Two ranks of Open MPI reduce once with PyTorch's NCCL backend, and then only rank 0 does."""

import os
import signal

import torch
import torch.distributed as dist

rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
dist.init_process_group("nccl", init_method=f"file://{os.getcwd()}/store", rank=rank, world_size=2)
values = torch.ones(1024, device="cuda")
dist.all_reduce(values)
assert values[0].item() == 2
if rank == 1:
    signal.pause()
dist.all_reduce(values)
print(values[0].item())
