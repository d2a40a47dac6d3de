"""Correct CuPy: kernels, streams, events, both kinds of pool, copies, a graph and cuBLAS. Prints ok."""

import cupy
import cupyx
import numpy

COUNT = 1 << 16
SCALE = cupy.RawKernel(
    'extern "C" __global__ void scale(float *x, float by) { x[blockIdx.x * blockDim.x + threadIdx.x] *= by; }', "scale"
)


def double(array: cupy.ndarray) -> None:
    SCALE((COUNT // 256,), (256,), (array, numpy.float32(2)))


def across_streams() -> None:
    host = cupyx.empty_pinned(COUNT, numpy.float32)
    host[:] = 3
    first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream()
    with first:
        array = cupy.empty(COUNT, cupy.float32)
        array.set(host)
        double(array)
        doubled = first.record()
    with second:
        second.wait_event(doubled)
        (array + 1).get(out=host)
    while not second.done:
        pass
    assert (host == 7).all()


def replayed() -> None:
    with cupy.cuda.Stream(non_blocking=True) as stream:
        array = cupy.ones(COUNT, cupy.float32)
        double(array)
        stream.begin_capture()
        double(array)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert (array.get() == 8).all()


def multiplied() -> None:
    matrix = cupy.asarray(numpy.full((64, 64), 2, numpy.float32))
    assert ((matrix @ matrix.copy())[1:, 1:].get() == 256).all()


for pool in (cupy.get_default_memory_pool(), cupy.cuda.MemoryAsyncPool(), cupy.cuda.MemoryPool(cupy.cuda.malloc_managed)):
    cupy.cuda.set_allocator(pool.malloc)
    across_streams()
    replayed()
    multiplied()
    pool.free_all_blocks()
print("ok")
