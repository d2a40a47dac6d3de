! Jobs that hang, in any of the three Fortran bindings. The marks are those of job.h.
program hangs
#include "tests/programs/mpi/binding.inc"
    HANDLE(MPI_Comm) :: half
    HANDLE(MPI_Request) :: requests(2)
    integer :: rank, error, data(4) = 0
    integer, volatile :: step = 0
    logical :: done = .false.
    character(len=64) :: scenario

    call get_command_argument(1, scenario)
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    select case (scenario)
    case ('fortran_skipped_collective')
        call MPI_Comm_split(MPI_COMM_WORLD, min(rank, 1), rank, half, error)
        if (rank /= 2) call MPI_Allreduce(MPI_IN_PLACE, data, 4, MPI_INTEGER, MPI_SUM, half, error) ! AT 1
        call MPI_Barrier(MPI_COMM_WORLD, error) ! AT 0 2
    case ('fortran_waitall')
        if (rank == 0) then
            call MPI_Irecv(data(1), 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, requests(1), error)
            call MPI_Irecv(data(2), 1, MPI_INTEGER, 2, 0, MPI_COMM_WORLD, requests(2), error)
            call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! AT 0
        end if
        if (rank == 1) call MPI_Send(data, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
        call MPI_Barrier(MPI_COMM_WORLD, error) ! AT 1 2
    case ('fortran_test_loop')
        call MPI_Irecv(data, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error)
        do while (.not. done)
            call MPI_Test(requests(1), done, MPI_STATUS_IGNORE, error) ! AT 0 1
        end do
    case ('fortran_own_loop')
        do while (rank == 1 .and. step == 0); end do ! AT 1
        call MPI_Barrier(MPI_COMM_WORLD, error) ! AT 0
    end select
    call MPI_Finalize(error)
end program
