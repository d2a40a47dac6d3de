! Handles that stand for nothing, and other bad values, with errors returned. Prints each error's class.
#ifdef BINDING_f08
#define VALUE(handle) handle%MPI_VAL
#else
#define VALUE(handle) handle
#endif
program handles
#include "tests/programs/mpi/binding.inc"
    integer, parameter :: values(*) = [123456, -123456]
    integer :: error, in(2), out(2), i, rank
    character(len=8) :: name
    HANDLE(MPI_Comm) :: comm, made
    HANDLE(MPI_Datatype) :: datatype, types(2)
    HANDLE(MPI_Group) :: group
    HANDLE(MPI_Win) :: window

    call MPI_Init(error)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    write (name, '(a, i0)') 'out.', rank
    open (10, file=name)
    in = 1
    do i = 1, size(values)
        VALUE(comm) = values(i)
        VALUE(datatype) = values(i)
        VALUE(group) = values(i)
        VALUE(window) = values(i)
        types = datatype
        call MPI_Barrier(comm, error); call report('MPI_Barrier')
        call MPI_Comm_dup(comm, made, error); call report('MPI_Comm_dup')
        call MPI_Comm_free(comm, error); call report('MPI_Comm_free')
        call MPI_Comm_create(MPI_COMM_WORLD, group, made, error); call report('MPI_Comm_create')
        call MPI_Send(in, 1, datatype, 1 - rank, 0, MPI_COMM_WORLD, error); call report('MPI_Send')
        call MPI_Recv(out, 1, MPI_INTEGER, values(i), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error); call report('MPI_Recv')
        call MPI_Bcast(in, 1, MPI_INTEGER, values(i), MPI_COMM_WORLD, error); call report('MPI_Bcast')
        call MPI_Allreduce(in, out, 1, MPI_INTEGER, MPI_OP_NULL, MPI_COMM_WORLD, error); call report('MPI_Allreduce')
        call MPI_Alltoallw(in, [1, 1], [0, 4], types, out, [1, 1], [0, 4], types, MPI_COMM_WORLD, error); call report('MPI_Alltoallw')
        call MPI_Type_commit(datatype, error); call report('MPI_Type_commit')
        call MPI_Win_fence(0, window, error); call report('MPI_Win_fence')
    end do
    call MPI_Allreduce(in, out, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error); call report('MPI_Allreduce')
    call MPI_Finalize(error)
contains
    subroutine report(called)
        character(len=*), intent(in) :: called
        integer :: class, ignored
        call MPI_Error_class(error, class, ignored)
        write (10, '(3a, i0)') '= ', called, ': ', class
    end subroutine
end program
