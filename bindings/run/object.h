/* Questions about a program or library that the loader has mapped, and has not yet started. */
#ifndef PASO_RUN_OBJECT_H
#define PASO_RUN_OBJECT_H

#include <limits.h>
#include <link.h>
#include <stdbool.h>

typedef const struct link_map *object;

bool starts_with(const char *text, const char *start);

/* Returns what follows the last slash. */
const char *file_name(const char *path);

/* The program is the one object that the loader has no name for. */
bool is_program(object o);

const char *object_path(object o);

/* Reports whether o links a library whose name starts so. */
bool object_needs(object o, const char *start);

/* Reports whether o links that very library, by its soname or by the name that it was found under. */
bool object_links(object o, object library);

bool object_exports(object o, const char *symbol);

/* Reports whether any name that o imports or exports passes the test. */
bool object_mentions(object o, bool (*test)(const char *symbol));

/* Reports whether text is among o's constant strings. It reads them all. */
bool object_has_string(object o, const char *text);

/* Looks for a library in the folders that were linked into o, its DT_RUNPATH or DT_RPATH. */
bool object_finds(object o, const char *library, char path[PATH_MAX]);

#endif
