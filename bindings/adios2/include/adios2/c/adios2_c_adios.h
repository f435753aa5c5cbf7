/* An adios2_adios is where a program starts. It owns the IOs and the operators. */
#ifndef PASO_ADIOS2_C_ADIOS_H
#define PASO_ADIOS2_C_ADIOS_H

#include "adios2_c_types.h"

#if ADIOS2_USE_MPI
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Starting and finishing */

/* Starts for this process alone. */
adios2_adios *adios2_init_serial(void);

/* Starts for this process alone, with the settings of an XML or YAML file. */
adios2_adios *adios2_init_config_serial(const char *config_file);

#if ADIOS2_USE_MPI
/* Starts for the ranks of a communicator, which the caller may then free. It is collective. */
adios2_adios *adios2_init_mpi(MPI_Comm comm);

/* Is adios2_init_mpi with the settings of an XML or YAML file. */
adios2_adios *adios2_init_config_mpi(const char *config_file, MPI_Comm comm);

#define adios2_init adios2_init_mpi
#define adios2_init_config adios2_init_config_mpi
#else
#define adios2_init adios2_init_serial
#define adios2_init_config adios2_init_config_serial
#endif

/* Releases an adios2_adios and all that came from it. Close the engines first, and call MPI_Finalize afterwards. */
adios2_error adios2_finalize(adios2_adios *adios);

/* IOs */

/* Makes an IO. Its name must be new, and picks its section of the config file. */
adios2_io *adios2_declare_io(adios2_adios *adios, const char *name);

/* Is adios2_declare_io for arrays whose axes run in the given order. */
adios2_io *adios2_declare_io_order(adios2_adios *adios, const char *name, adios2_arrayordering order);

/* Finds an IO that was declared. */
adios2_io *adios2_at_io(adios2_adios *adios, const char *name);

/* Releases an IO with its variables, attributes and engines. result says whether there was one. */
adios2_error adios2_remove_io(adios2_bool *result, adios2_adios *adios, const char *name);

/* Releases every IO. */
adios2_error adios2_remove_all_ios(adios2_adios *adios);

/* Flushes the open writers of every IO. */
adios2_error adios2_flush_all(adios2_adios *adios);

/* Operators */

/* Gives a name to a kind of compression, such as "zfp" or "bzip2", for adios2_add_operation. */
adios2_operator *adios2_define_operator(adios2_adios *adios, const char *name, const char *type);

/* Finds an operator that was defined. It is NULL, with no message, if there is none. */
adios2_operator *adios2_inquire_operator(adios2_adios *adios, const char *name);

/* Hints, which paso does not need */

/* Says that the program starts to compute without communicating. */
adios2_error adios2_enter_computation_block(adios2_adios *adios);

/* Says that the program may communicate again. */
adios2_error adios2_exit_computation_block(adios2_adios *adios);

#ifdef __cplusplus
}
#endif

#endif
