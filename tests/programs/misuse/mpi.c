/* Sound values for MPI, with errors returned. No message has a peer, so none is waited for. */
#include "misuse.h"
#include "tests/programs/recorder/scenarios.h"

#include <mpi.h>
#include <string.h>

static MPI_Comm line; /* with a topology, for the neighbourhood collectives */
static MPI_Win window;
static MPI_File file;
static MPI_Group group;

void library_start(void)
{
    void *memory = NULL;
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){1}, (int[]){0}, 0, &line));
    OK(MPI_Comm_group(MPI_COMM_WORLD, &group));
    OK(MPI_Win_allocate(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window));
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    OK(MPI_Win_lock_all(0, window));
    OK(MPI_File_open(MPI_COMM_WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
}

void library_recover(void)
{
}

#define HANDLE(value) (*bytes = sizeof(value), (uint64_t)(uintptr_t)(value))

/* A handle that is passed by its address is about to be freed, so it is the null one. */
uint64_t library_value(const char *symbol, const struct argument *argument, uint64_t fallback, size_t *bytes)
{
    const int is_kept = argument->passing == PASS_VALUE;
    /* NOLINTBEGIN(bugprone-sizeof-expression): a handle may be a pointer */
    switch (argument->type) {
    case TYPE_MPI_COMM:
        return HANDLE(is_kept ? line : MPI_COMM_NULL);
    case TYPE_MPI_WIN:
        return HANDLE(is_kept ? window : MPI_WIN_NULL);
    case TYPE_MPI_FILE:
        return HANDLE(is_kept ? file : MPI_FILE_NULL);
    case TYPE_MPI_GROUP:
        return HANDLE(!is_kept ? MPI_GROUP_NULL : strstr(symbol, "_Win_") != NULL ? MPI_GROUP_EMPTY : group);
    case TYPE_MPI_DATATYPE:
        return HANDLE(MPI_INT);
    case TYPE_MPI_OP:
        return HANDLE(MPI_SUM);
    case TYPE_MPI_INFO:
        return HANDLE(MPI_INFO_NULL);
    case TYPE_MPI_ERRHANDLER:
        return HANDLE(MPI_ERRORS_RETURN);
    case TYPE_MPI_MESSAGE:
        return HANDLE(MPI_MESSAGE_NO_PROC);
    case TYPE_MPI_REQUEST:
        return HANDLE(MPI_REQUEST_NULL);
    case TYPE_MPI_RANK:
        return strcmp(argument->name, "root") == 0 ? 0 : (uint64_t)MPI_PROC_NULL;
    case TYPE_MPI_COUNT:
        *bytes = strcmp(symbol + strlen(symbol) - 2, "_c") == 0 ? sizeof(MPI_Count) : sizeof(int);
        return 1;
    default:
        return fallback;
    }
    /* NOLINTEND(bugprone-sizeof-expression) */
}

int library_result(int result)
{
    int class = result;
    MPI_Error_class(result, &class);
    return class;
}
