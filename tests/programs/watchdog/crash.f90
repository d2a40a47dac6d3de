! Crashes under gfortran's own handlers.
program crash
    use mpi
    implicit none
    integer :: error
    integer, pointer :: nowhere => null()
    call MPI_Init(error)
    nowhere = 1 ! CRASH
    call MPI_Finalize(error)
end program
