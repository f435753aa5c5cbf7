/* What cannot run on paso. */
#ifndef PASO_RUN_REFUSE_H
#define PASO_RUN_REFUSE_H

#include "object.h"

/* Prints why o cannot run, and ends the process with the shell's status for that. */
__attribute__((noreturn, format(printf, 2, 3))) void refuse(object o, const char *format, ...);

/* Refuses o if it would reach ADIOS2 other than through the C and C++ interfaces. */
void check_uses_interfaces(object o);

/* Refuses the process once it has both one of paso's MPI libraries and an MPI that it was not built for. */
void check_single_mpi(object o);

#endif
