"""Correct uses of PyTorch or CuPy that fail, retry, free and reuse memory. Prints "ok"."""

import sys


def exercise_torch() -> None:
    import torch

    for size in (1 << 10, 1 << 24, 1 << 26):
        host = torch.ones(size, pin_memory=True)
        device = host.cuda(non_blocking=True)
        try:
            torch.empty(1 << 40, device="cuda")
        except torch.OutOfMemoryError:
            pass
        assert (device.clone()[::2] * 2).cpu().sum() == size
        del device
        torch.cuda.empty_cache()


def exercise_cupy() -> None:
    import cupy
    import numpy

    for pool in (cupy.cuda.MemoryPool(), cupy.cuda.MemoryAsyncPool(), cupy.cuda.MemoryPool(cupy.cuda.malloc_managed)):
        cupy.cuda.set_allocator(pool.malloc)
        for size in (1 << 10, 1 << 22):
            device = cupy.asarray(numpy.ones(size))
            assert (device.copy()[::2] * 2).get().sum() == size
            del device
            pool.free_all_blocks()


{"torch": exercise_torch, "cupy": exercise_cupy}[sys.argv[1]]()
print("ok")
