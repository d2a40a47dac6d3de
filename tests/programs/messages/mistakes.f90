! One mistake for each rule, on two ranks.
program mistakes
  implicit none
  include 'mpif.h'
  integer :: rank, error, request, requests(2), statuses(MPI_STATUS_SIZE, 2)
  integer :: sent(4) = 0, received(4), spare(4)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Irecv(spare, 4, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request, error) ! LEAK
  call MPI_Ssend(sent, 4, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
  call MPI_Irecv(received, 4, MPI_REAL, 1 - rank, 1, MPI_COMM_WORLD, requests(1), error) ! TYPE
  call MPI_Isend(received, 4, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, requests(2), error) ! CONFLICT
  call MPI_Waitall(2, requests, statuses, error)
  if (command_argument_count() > 0) then
    call MPI_Allreduce(sent, received, 4, MPI_INTEGER, merge(MPI_MAX, MPI_SUM, rank == 0), MPI_COMM_WORLD, error) ! OP
  end if
  call MPI_Send(sent, 4, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, error) ! HEAD_ON
  call MPI_Recv(received, 4, MPI_INTEGER4, 1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Finalize(error)
end program
