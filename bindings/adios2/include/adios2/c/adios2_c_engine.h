/* An adios2_engine is an open file or stream. */
#ifndef PASO_ADIOS2_C_ENGINE_H
#define PASO_ADIOS2_C_ENGINE_H

#include "adios2_c_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Steps */

/* Opens the next step. A reader waits for it at most timeout_seconds, or for ever if that is negative. */
adios2_error adios2_begin_step(adios2_engine *engine, adios2_step_mode mode, float timeout_seconds,
                               adios2_step_status *status);

/* Performs the deferred puts or gets, and ends the step. It is collective. */
adios2_error adios2_end_step(adios2_engine *engine);

/* Gives the number of the open step. */
adios2_error adios2_current_step(size_t *current_step, const adios2_engine *engine);

/* Gives 1 while a step is open, and otherwise 0. */
adios2_error adios2_between_step_pairs(size_t *between_step_pairs, const adios2_engine *engine);

/* Counts the steps that a reader knows of. */
adios2_error adios2_steps(size_t *steps, const adios2_engine *engine);

/* Writing */

/*
 * Writes the variable's selection as one block. launch is adios2_mode_sync or adios2_mode_deferred.
 * A string ends with a NUL, and is always copied at once.
 */
adios2_error adios2_put(adios2_engine *engine, adios2_variable *variable, const void *data, adios2_mode launch);

/* Is adios2_put for the variable of that name in the engine's IO. */
adios2_error adios2_put_by_name(adios2_engine *engine, const char *variable_name, const void *data, adios2_mode launch);

/* Performs the deferred puts, after which their memory may be reused. */
adios2_error adios2_perform_puts(adios2_engine *engine);

/* Performs the deferred puts, and moves the open step's data out of memory. It is collective. */
adios2_error adios2_perform_data_write(adios2_engine *engine);

/* Hands what a writer has buffered to the file system. */
adios2_error adios2_flush(adios2_engine *engine);

/* Is adios2_flush for one transport, or for all with -1. */
adios2_error adios2_flush_by_index(adios2_engine *engine, int transport_index);

/* Promises that the writer's variables keep their shapes and selections. */
adios2_error adios2_lock_writer_definitions(adios2_engine *engine);

/* Reading */

/*
 * Reads the variable's selection. launch is adios2_mode_sync or adios2_mode_deferred.
 * A string is always read at once, with no NUL after it: adios2_get_string tells its length.
 */
adios2_error adios2_get(adios2_engine *engine, adios2_variable *variable, void *data, adios2_mode launch);

/* Is adios2_get for the variable of that name in the engine's IO. */
adios2_error adios2_get_by_name(adios2_engine *engine, const char *variable_name, void *data, adios2_mode launch);

/* Reads a string variable at once, as text. */
adios2_error adios2_get_string(adios2_engine *engine, adios2_variable *variable, char *data, size_t *length);

/* Performs the deferred gets, after which their memory has the data. */
adios2_error adios2_perform_gets(adios2_engine *engine);

/* Promises that the reader's selections stay as they are. */
adios2_error adios2_lock_reader_selections(adios2_engine *engine);

/* Lists a variable's blocks in a step. Pass the result to adios2_free_blockinfo. */
adios2_varinfo *adios2_inquire_blockinfo(adios2_engine *engine, adios2_variable *variable, size_t step);

/* Releases a list of blocks with all that it points to. It does nothing with NULL. */
void adios2_free_blockinfo(adios2_varinfo *data_blocks);

/* Always fails: paso does not copy a dataset's metadata to memory. */
adios2_error adios2_engine_get_metadata(adios2_engine *engine, char **md, size_t *size);

/* What was opened */

/* Gives the name of the file or stream, as text. */
adios2_error adios2_engine_name(char *name, size_t *size, const adios2_engine *engine);

/* Gives the kind of engine, such as "BP5Writer", as text. */
adios2_error adios2_engine_get_type(char *type, size_t *size, const adios2_engine *engine);

/* Gives the mode that it was opened in. */
adios2_error adios2_engine_openmode(adios2_mode *mode, const adios2_engine *engine);

/* Closing */

/* Ends an open step, and finishes the file or stream. It is collective. The handle is stale afterwards. */
adios2_error adios2_close(adios2_engine *engine);

/* Is adios2_close. An engine's transports close together, whatever the index. */
adios2_error adios2_close_by_index(adios2_engine *engine, int transport_index);

#ifdef __cplusplus
}
#endif

#endif
