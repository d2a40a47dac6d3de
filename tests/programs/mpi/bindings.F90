! One program for the three Fortran bindings, on two ranks. Each line that calls MPI runs once, in order, and
! its comment holds what check_trace.py is to expect. The bindings make calls of their own for many of them.
program bindings
#include "tests/programs/mpi/binding.inc"
    HANDLE(MPI_Comm) :: swapped, line
    HANDLE(MPI_Datatype) :: pair, types(2)
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_File) :: file
    integer :: rank, ranks, found, key, error
    integer :: mine(8), all(8), ones(2) = [1, 1], places(2) = [0, 1], offsets(2) = [0, 4]
    integer(MPI_ADDRESS_KIND) :: nothing = 0
    integer(MPI_OFFSET_KIND) :: offset
#ifdef BINDING_f08
    procedure(MPI_Comm_delete_attr_function) :: on_finalize
#else
    external on_finalize
#endif

    call MPI_Init(error) ! new_size=2
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error) ! comm=MPI_COMM_WORLD
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error) ! size=2
    mine = rank + 1
    call MPI_Allreduce(mine, all, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! datatype=MPI_INTEGER bytes=16
    call MPI_Allreduce(MPI_IN_PLACE, all, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! sendbuf.kind=in_place
    if (all(4) /= 6) error stop 'wrong sum'
    call MPI_Gatherv(mine, 1, MPI_INTEGER, all, ones, places, MPI_INTEGER, 0, MPI_COMM_WORLD, error) ! sequence=3
    call MPI_Alltoallv(mine, ones, places, MPI_INTEGER, all, ones, places, MPI_INTEGER, MPI_COMM_WORLD, error) ! rdispls=[0,1]
    types = MPI_INTEGER
    call MPI_Alltoallw(mine, ones, offsets, types, all, ones, offsets, types, MPI_COMM_WORLD, error) ! recv_bytes=8
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, swapped, error) ! members=1,0
    call MPI_Cart_create(swapped, 1, [2], [.true.], .false., line, error) ! dims=[2]
    call MPI_Cart_rank(line, [1], found, error) ! untraced
    call MPI_Type_contiguous(2, MPI_INTEGER, pair, error) ! signature=MPI_INTEGER newtype=$pair
    call MPI_Type_commit(pair, error) ! datatype=$pair

    call MPI_Irecv(all, 1, pair, MPI_ANY_SOURCE, 3, swapped, requests(1), error) ! source=MPI_ANY_SOURCE ended_by=2
    call MPI_Isend(mine, 2, MPI_INTEGER, rank, 3, swapped, requests(2), error) ! sequence=1 ended_by=1
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! matched=[0] matched_tags=[3]
    call MPI_Send(mine, 1, MPI_INTEGER, MPI_PROC_NULL, 0, swapped, error) ! dest=MPI_PROC_NULL
    call MPI_Bcast(mine(1:7:2), 4, MPI_INTEGER, 0, swapped, error) ! signature=MPI_INTEGER bytes=16 world_root=1
    if (mine(7) /= 2 .or. mine(8) /= rank + 1) error stop 'wrong section'
    call PMPI_Barrier(swapped, error) ! sequence=3

    offset = 4 * rank
    call MPI_File_open(swapped, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error) ! filename=data
    call MPI_File_write_at_all(file, offset, mine, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error) ! buf.bytes=4
    call MPI_File_close(file, error) ! sequence=2

    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, key, nothing, error) ! untraced
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, nothing, error) ! untraced
    call MPI_Finalize(error) ! result=MPI_SUCCESS
end program

subroutine on_finalize(comm, key, value, state, error)
#ifdef BINDING_f08
    use mpi_f08
#else
    use mpi
#endif
    implicit none
    HANDLE(MPI_Comm) :: comm
    integer :: key, error, ranks
    integer(MPI_ADDRESS_KIND) :: value, state

    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error) ! depth=1 size=2
    if (ranks /= 2) error stop 'wrong size'
end subroutine
