/* What the scenarios of the C program share. Each prints what it sees, for a test to compare between libraries. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <adios2_c.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the program if a call that must succeed does not. */
#define MUST(call) must((call) == adios2_error_none, #call)

/* Prints a call and its result, for those that may fail. */
#define SHOW(call) say("%s: %d\n", #call, (int)(call))

extern size_t rank, ranks;

void must(int succeeded, const char *call);

/* Is printf on the first rank. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Starts ADIOS2 for all ranks. config may be NULL. */
adios2_adios *start(const char *config);

adios2_engine *open_file(adios2_io *io, const char *path, adios2_mode mode);

/* Returns whether there is another step. */
int begin_step(adios2_engine *engine, adios2_step_mode mode);

size_t element_size(adios2_type type);
void say_elements(const char *label, adios2_type type, const void *data, size_t count);
void say_extents(const char *label, const size_t *extents, size_t axes);
void say_attribute(const adios2_attribute *attribute);

/* Frees a list of names too. */
void say_names(const char *label, char **names, size_t count);

/* Prints all that a.bp has, step by step and then by random access. */
void dump(void);

void write_types(void);
void write_blocks(void);
void read_blocks(void);
void write_settings(void);
void read_settings(void);
void write_groups(void);
void read_groups(void);

#endif
