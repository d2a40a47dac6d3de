"""Ranks 0 and 1 each wait for an object from the other, and rank 2 waits for them."""

from mpi4py import MPI

world = MPI.COMM_WORLD
if world.rank < 2:
    world.recv(source=1 - world.rank)
world.Barrier()
