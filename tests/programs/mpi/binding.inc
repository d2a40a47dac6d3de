! Opens a program in the binding that BINDING_header, BINDING_module or BINDING_f08 names.
#ifdef BINDING_f08
#define HANDLE(kind) type(kind)
    use mpi_f08
#else
#define HANDLE(kind) integer
#endif
#ifdef BINDING_module
    use mpi
#endif
    implicit none
#ifdef BINDING_header
    include 'mpif.h'
#endif
