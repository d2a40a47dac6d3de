! The twin of exchange.c.
program exchange
    use mpi_f08
    use, intrinsic :: iso_c_binding, only: c_double, c_int
    implicit none

    integer, parameter :: rows = 4, most_ranks = 8
    integer :: rank, ranks, provided, answer, error
    real :: residual = 1
    type(MPI_Comm) :: comm

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, rank, comm)
    call exchange_halos()
    call share_record()
    if (rank == 0) then
        call serve()
    else
        call MPI_Send(rank, 1, MPI_INTEGER, 0, 2, comm)
        call MPI_Recv(answer, 1, MPI_INTEGER, 0, 3, comm, MPI_STATUS_IGNORE)
    end if
    call MPI_Allreduce(MPI_IN_PLACE, residual, 1, MPI_REAL, MPI_SUM, comm)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, -7, comm, error)
    call MPI_Comm_free(comm)
    call MPI_Finalize()

contains

    subroutine exchange_halos()
        double precision, asynchronous :: grid(rows, rows), halo(rows)
        type(MPI_Datatype) :: edge
        type(MPI_Request) :: requests(2)
        logical :: done
        grid = 0
        call MPI_Type_vector(rows, 1, rows, MPI_DOUBLE_PRECISION, edge)
        call MPI_Type_commit(edge)
        call MPI_Irecv(halo, rows, MPI_DOUBLE_PRECISION, mod(rank + ranks - 1, ranks), 1, comm, requests(1))
        call MPI_Isend(grid, 1, edge, mod(rank + 1, ranks), 1, comm, requests(2))
        done = .false.
        do while (.not. done)
            call MPI_Test(requests(1), done, MPI_STATUS_IGNORE)
        end do
        call MPI_Wait(requests(2), MPI_STATUS_IGNORE)
        call MPI_Type_free(edge)
    end subroutine

    subroutine share_record()
        type, bind(c) :: record
            real(c_double) :: weight = 0
            integer(c_int) :: count = 0
        end type
        type(record) :: shared
        type(MPI_Datatype) :: datatype
        call MPI_Type_create_struct(2, [1, 1], [0_MPI_ADDRESS_KIND, 8_MPI_ADDRESS_KIND], &
                                    [MPI_DOUBLE_PRECISION, MPI_INTEGER], datatype)
        call MPI_Type_commit(datatype)
        call MPI_Bcast(shared, 1, datatype, 0, comm)
        call MPI_Type_free(datatype)
    end subroutine

    subroutine serve()
        integer, asynchronous :: questions(most_ranks)
        type(MPI_Request) :: requests(most_ranks)
        type(MPI_Status) :: status
        integer :: i, which
        do i = 1, ranks - 1
            call MPI_Irecv(questions(i), 1, MPI_INTEGER, i, 2, comm, requests(i))
        end do
        do i = 1, ranks - 1
            call MPI_Waitany(ranks - 1, requests, which, status)
            call MPI_Send(questions(status%MPI_SOURCE), 1, MPI_INTEGER, status%MPI_SOURCE, 3, comm)
        end do
    end subroutine
end program
