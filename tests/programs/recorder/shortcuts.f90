! A loop of polls from two lines, in which the request changes after the loop has settled.
program shortcuts
    use mpi
    implicit none
    integer :: posted(2), request, round, error, buffers(2)
    logical :: flag

    call MPI_Init(error)
    call MPI_Irecv(buffers(1), 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, posted(1), error)
    call MPI_Irecv(buffers(2), 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, posted(2), error)
    do round = 1, 100
        request = posted(merge(1, 2, round <= 25))
        call MPI_Test(request, flag, MPI_STATUS_IGNORE, error)
        if (round > 90) call MPI_Test(request, flag, MPI_STATUS_IGNORE, error)
    end do
    call MPI_Cancel(posted(1), error)
    call MPI_Cancel(posted(2), error)
    call MPI_Waitall(2, posted, MPI_STATUSES_IGNORE, error)
    call MPI_Finalize(error)
end program
