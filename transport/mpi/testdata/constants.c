// Prints what mpi.h says, with the address of a variable as the variable's name.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

static void handle(uintptr_t value) {
    Dl_info info;
    if (dladdr((void *)value, &info) && info.dli_sname)
        printf("%s ", info.dli_sname);
    else
        printf("%#lx ", value);
}

int main(void) {
    handle((uintptr_t)MPI_COMM_WORLD);
    handle((uintptr_t)MPI_COMM_SELF);
    handle((uintptr_t)MPI_COMM_NULL);
    handle((uintptr_t)MPI_BYTE);
    handle((uintptr_t)MPI_ERRORS_RETURN);
    printf("%d %d %d ", MPI_THREAD_MULTIPLE, MPI_ERR_TRUNCATE, MPI_UNDEFINED);
    printf("%zu %zu %zu %zu %zu\n", sizeof(MPI_Comm), sizeof(MPI_Request), sizeof(MPI_Datatype), sizeof(MPI_Aint), sizeof(MPI_Count));
    printf("%zu %d\n", sizeof(MPI_Status), MPI_MAX_ERROR_STRING);
}
