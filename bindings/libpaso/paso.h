/*
 * paso's C interface: steps of named arrays, in ADIOS2's BP5 files and SST streams.
 *
 * A program opens a dataset, defines or inquires its variables, and moves their cells
 * between paso_begin_step and paso_end_step. The rules are those of the Go package engine.
 * Build with the flags of `pkg-config --cflags --libs paso`.
 *
 * Errors   A function returns PASO_OK, or else a status and paso_error has the message.
 *          A null pointer or a stale handle is PASO_INVALID.
 * Structs  Start each from zero, which is the default of every field. Later releases add fields.
 * Memory   No function keeps a pointer that it is given, unless it says so. A result that
 *          is "allocated" is one piece of memory with all that it points to: pass it to paso_free.
 * Threads  Any thread may call. The calls on one writer take turns. On a reader, those that
 *          inquire, list and get run side by side.
 * Fork     A child process can open datasets of its own. Its parent's handles are stale there.
 */
#ifndef PASO_H
#define PASO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef enum paso_status {
    PASO_OK,
    PASO_NOT_READY,     /* The time to wait ran out. Nothing was lost: call again. */
    PASO_END_OF_STREAM, /* The writer closed the dataset, and all its steps were read. */
    PASO_WRITER_DIED,   /* All steps were read, and the writer ended without paso_close. */
    PASO_REWOUND,       /* A writer dropped steps that this reader has seen, as a restart does. */
    PASO_DAMAGED,       /* Stored bytes are missing, or fail their checksum. */
    PASO_NOT_FOUND,     /* There is no such dataset or variable, or not in that step. */
    PASO_OUT_OF_RANGE,  /* A selection lies outside the shape, the blocks or the steps. */
    PASO_UNWRITTEN,     /* A selection has cells that no block covers. */
    PASO_LOCKED,        /* Another writer has the dataset open. */
    PASO_INVALID,       /* A wrong argument, or a call out of order. */
    PASO_UNSUPPORTED,   /* The input is sound, but needs something that paso lacks. */
    PASO_FAILED,        /* Anything else, such as a full disk or a lost rank. */
    PASO_INTERRUPTED    /* Another thread called paso_interrupt. */
} paso_status;

/* Returns the message of this thread's last failure. It lasts until the thread's next one. */
const char *paso_error(void);

/* Returns the errno behind this thread's last failure, or 0 if no system call failed. A server's refusal is EACCES. */
int paso_error_number(void);

/* Releases an allocated result. It does nothing with NULL. */
void paso_free(void *result);

/* Interrupts */

typedef uint64_t paso_interrupter;

/* Lets other threads interrupt this one's calls, until it calls paso_end_interruptible. The two do not nest. */
paso_status paso_begin_interruptible(paso_interrupter *interrupter);
paso_status paso_end_interruptible(paso_interrupter interrupter);

/*
 * Makes that thread's present and later calls give up whatever waits or takes long, with PASO_INTERRUPTED.
 * A reader can go on afterwards. A writer keeps its ended steps, and should be abandoned. It is not for signal handlers.
 */
paso_status paso_interrupt(paso_interrupter interrupter);

/* Datasets */

/* Loads paso's engine, which takes some milliseconds. Without this call, the first that needs the engine loads it. */
paso_status paso_load(void);

/* Handles are never 0. A variable's is stale once its dataset is closed. */
typedef uint64_t paso_dataset;
typedef uint64_t paso_variable;

typedef enum paso_mode {
    PASO_WRITE = 1,         /* Starts a dataset, and empties one that is there. */
    PASO_REPLACE,           /* Writes aside, and takes the old dataset's place when paso_close succeeds. */
    PASO_APPEND,            /* Adds steps to a dataset, or starts one. */
    PASO_READ,              /* Takes one step after the other, and follows a writer that is at work. */
    PASO_READ_RANDOM_ACCESS /* Takes any of the steps that were there at paso_open. */
} paso_mode;

/* One of ADIOS2's parameters of an engine or an operator, such as {"QueueLimit", "2"}. */
typedef struct paso_parameter {
    const char *name;
    const char *value;
} paso_parameter;

/*
 * The ranks that open a dataset together, and their way to exchange messages. paso_mpi.h makes one
 * from an MPI communicator. A dataset splits off groups of its own, and does not need this one later.
 * The functions that return an int give 0, or else a code for `explain`.
 */
typedef struct paso_ranks {
    int rank;
    int size;
    int any_thread; /* paso's own threads may call too. Otherwise only one does that has called paso. */
    uint64_t group;
    /* These start a message, which uses the memory until `test` finds it done. */
    int (*send)(uint64_t group, int to, int tag, const void *data, size_t size, uint64_t *request);
    int (*receive)(uint64_t group, int from, int tag, void *data, size_t size, uint64_t *request);
    /* Does not wait. Unless size is NULL, it gives the length of a received message that is done. */
    int (*test)(uint64_t *request, int *done, size_t *size);
    /* Ends a receive at once. It is done all the same if its message was quicker. */
    int (*withdraw)(uint64_t *request, int *done, size_t *size);
    /* Is collective, and makes a group of each colour, in the order of the keys. Neither is negative. */
    int (*split)(uint64_t group, int colour, int key, struct paso_ranks *part);
    void (*release)(uint64_t group);
    void (*explain)(int code, char *text, size_t room);
} paso_ranks;

typedef struct paso_options {
    const char *engine; /* "BP5", "SST" and so on. NULL is a file. */
    const paso_parameter *parameters;
    size_t parameter_count;
    const paso_ranks *ranks; /* NULL is this process alone. */
    int column_major;        /* The first axis varies fastest, in every shape and box of the dataset. */
    int lenient;             /* ADIOS2's rules, as in Go's engine.Lenient: an unknown parameter only warns. */
} paso_options;

/* Opens a dataset. options may be NULL. With ranks, it and paso_close are collective. */
paso_status paso_open(const char *path, paso_mode mode, const paso_options *options, paso_dataset *dataset);

/*
 * Finishes a dataset, and releases it whatever the status. A reader's deferred gets are performed.
 * A writer's step that was begun and not ended is discarded, and that is an error. If it never
 * began one, what it has put and its attributes become one step. Other threads' calls on the
 * dataset finish first, except that one which waits for a step to read fails.
 */
paso_status paso_close(paso_dataset dataset);

/* Releases the dataset of a program that gives up. Its ended steps stay, but replace nothing. */
paso_status paso_abandon(paso_dataset dataset);

/*
 * Is paso_abandon for a writer's rank that is done, but cannot count on the others or on MPI. If rank 0 calls it
 * between steps, a BP5 file is finished as by paso_close. That does not hold in mode PASO_REPLACE, nor with AsyncWrite.
 */
paso_status paso_close_alone(paso_dataset dataset);

typedef struct paso_dataset_info {
    char format[16];      /* What a reader found, such as "BP5", "BP4", "SST" or "NERSC". */
    size_t steps;         /* The finished steps that are known to exist. */
    int64_t current_step; /* The open step. Between steps, a writer's next, and a reader's last or -1. */
    int column_major;     /* The writer's arrays were. */
    int unfinished;       /* A writer is still at work, died or gave up. */
} paso_dataset_info;

paso_status paso_describe_dataset(paso_dataset dataset, paso_dataset_info *info);

/*
 * Is PASO_DAMAGED if a reader's dataset is so as a whole, as when it was cut short and steps may be missing.
 * It does not look into the steps of a BP file, but takes a pass over a lattice file.
 */
paso_status paso_check(paso_dataset reader);

/* A reader's path may be a pattern such as "out_*.bp". Each dataset that it matches gives some of the steps. */
typedef struct paso_member {
    const char *path;
    size_t first_step;
    size_t step_count;
    int unfinished;
} paso_member;

/* Lists those datasets in order, or none. In mode PASO_READ it goes as far as the reader has come. It is allocated. */
paso_status paso_members(paso_dataset reader, paso_member **members, size_t *count);

/* A reader's path may be a URL. Messages leave out its user, password and query, and so does this. It is allocated. */
paso_status paso_redact(const char *path, char **shown);

/* Gives a number that changes when the dataset at a URL does, so that processes can tell that they read the same run. */
paso_status paso_fingerprint(const char *url, uint64_t *fingerprint);

/* Steps */

#define PASO_NO_TIMEOUT (-1.0)

/* Opens the next step, and gives its number unless step is NULL. With 0 seconds it only looks. */
paso_status paso_begin_step(paso_dataset dataset, double timeout_seconds, size_t *step);

/*
 * Ends the open step. A reader's deferred gets are performed. A writer's step is published,
 * and survives the death of this process. If a put in it failed, it is discarded instead.
 */
paso_status paso_end_step(paso_dataset dataset);

/* Discards a writer's open step. The next step takes its number. */
paso_status paso_abort_step(paso_dataset dataset);

/* Performs the deferred puts or gets, after which their memory is the caller's again. */
paso_status paso_perform(paso_dataset dataset);

/* Performs a writer's deferred puts, and moves the open step's data out of memory. It is collective. */
paso_status paso_flush(paso_dataset dataset);

/* Makes a writer's finished steps survive a power cut. It is collective. */
paso_status paso_sync(paso_dataset dataset);

/* Variables */

#define PASO_MAX_AXES 32

typedef enum paso_type {
    PASO_INT8 = 1,
    PASO_INT16,
    PASO_INT32,
    PASO_INT64,
    PASO_UINT8,
    PASO_UINT16,
    PASO_UINT32,
    PASO_UINT64,
    PASO_FLOAT,
    PASO_DOUBLE,
    PASO_LONG_DOUBLE,
    PASO_FLOAT_COMPLEX,
    PASO_DOUBLE_COMPLEX,
    PASO_STRING,
    PASO_CHAR,
    PASO_STRUCT
} paso_type;

typedef enum paso_kind {
    PASO_GLOBAL_VALUE = 1, /* One value a step. */
    PASO_LOCAL_VALUE,      /* One value for each rank. It reads as an array of one axis. */
    PASO_GLOBAL_ARRAY,     /* It has a shape, in which each block has its place. */
    PASO_LOCAL_ARRAY,      /* It has no shape: its blocks are read one at a time. */
    PASO_JOINED_ARRAY      /* It reads as a global array, with the blocks stacked along one axis. */
} paso_kind;

/* So many elements of one type, at an offset in a struct. */
typedef struct paso_field {
    const char *name;
    paso_type type;
    size_t offset;
    size_t count;
} paso_field;

/* The elements of a variable of type PASO_STRUCT. */
typedef struct paso_layout {
    const char *name;
    size_t size;
    const paso_field *fields;
    size_t field_count;
} paso_layout;

typedef struct paso_variable_info {
    const char *name;
    paso_type type;
    paso_kind kind;
    const paso_layout *layout; /* Of a struct, and otherwise NULL. */
    size_t joined_axis;
    size_t axes;
    /* To define a local or joined array, the extents of a block. A reader's local array has no axes. */
    size_t shape[PASO_MAX_AXES];
} paso_variable_info;

/* Declares a variable that a writer can put. */
paso_status paso_define(paso_dataset writer, const paso_variable_info *info, paso_variable *variable);

/* Forgets a writer's variable, which frees its name. What was put stays. */
paso_status paso_undefine(paso_variable variable);

/* Changes the extents of a global array for later puts. */
paso_status paso_set_shape(paso_variable variable, size_t axes, const size_t *shape);

/* Has later puts compress with an operator: "zstd", "lz4", "zlib", "blosc", "bzip2", "zfp" or "none". */
paso_status paso_compress(paso_variable variable, const char *operator_name, const paso_parameter *parameters,
                          size_t parameter_count);

/*
 * Finds a reader's variable in the open step or, in a file with no open step, in any.
 * A name always gives the same handle, which serves for later steps too.
 */
paso_status paso_inquire(paso_dataset reader, const char *name, paso_variable *variable);

/* Selections */

typedef enum paso_numbering {
    PASO_DATASET_STEPS, /* All steps of the dataset count. A negative first step counts from the end. */
    PASO_VARIABLE_STEPS /* Only those count that have the variable, as in ADIOS2's SetStepSelection. */
} paso_numbering;

typedef enum paso_memory {
    PASO_DETECT_MEMORY, /* paso finds out whether a pointer is a GPU's. */
    PASO_HOST_MEMORY,
    PASO_DEVICE_MEMORY
} paso_memory;

/*
 * Which cells a call covers, and where they are in the caller's memory. NULL, or all zeros, is the
 * whole array: in the open step or, in mode PASO_READ_RANDOM_ACCESS, in the first step that has it.
 */
typedef struct paso_selection {
    /* The length of each list below that is not NULL. */
    size_t axes;
    /* A box of the shape or, with by_block, of that block. A NULL start is the origin. */
    const size_t *start;
    const size_t *count;
    /* A get takes every nth cell of the box. */
    const size_t *stride;
    /* The caller's array is larger, as one with ghost cells is, and the cells begin at memory_start. */
    const size_t *memory_shape;
    const size_t *memory_start;
    /* A get reads one block, by its place in what paso_blocks lists. */
    int by_block;
    size_t block;
    /* A get puts step_count steps one after the other. Without a step_count, no step is selected. */
    int64_t first_step;
    size_t step_count;
    paso_numbering numbering;
    paso_memory memory;
    /* A get leaves alone the cells that no block covers, which are otherwise PASO_UNWRITTEN. */
    int skip_unwritten;
    /* The call borrows the memory until paso_perform, paso_end_step or paso_close. */
    int deferred;
    /* paso_variables, paso_summaries and paso_attributes list what is intact, instead of being PASO_DAMAGED. */
    int skip_damaged;
} paso_selection;

/* Data */

/* Tells what PASO_DETECT_MEMORY takes a pointer for: PASO_HOST_MEMORY or PASO_DEVICE_MEMORY. */
paso_status paso_memory_of(const void *pointer, paso_memory *memory);

/* Tells whether memory is a GPU's that the host cannot touch, unlike managed or pinned memory. */
paso_status paso_is_only_on_device(const void *pointer, int *answer);

/*
 * Writes one block in the open step. size is the bytes of exactly its cells, or of the array of
 * memory_shape. A string is its text, with no NUL. A put that fails spoils its step.
 */
paso_status paso_put(paso_variable variable, const paso_selection *selection, const void *data, size_t size);

/* Adds a block to the open step, and gives its zeroed cells for the caller to fill until that ends. */
paso_status paso_span(paso_variable variable, const paso_selection *selection, void **data, size_t *size);

/* Fills the start of data with the selected cells, and checks them. size is the bytes of room there. */
paso_status paso_get(paso_variable variable, const paso_selection *selection, void *data, size_t size);

/* Is paso_get for a variable of type PASO_STRING. The list is allocated. */
paso_status paso_get_strings(paso_variable variable, const paso_selection *selection, const char ***strings,
                             size_t *count);

/* What a reader has. Of a selection, these heed the steps and, where it says so, the block. */

/*
 * Describes a variable in the first selected step, and is PASO_NOT_FOUND if it is not in that.
 * The name and the layout last until the dataset is closed.
 */
paso_status paso_describe(paso_variable variable, const paso_selection *selection, paso_variable_info *info);

/* Lists the variables of the selected steps by name. Without steps, that is the open one, or else all. It is allocated. */
paso_status paso_variables(paso_dataset reader, const paso_selection *selection, paso_variable_info **variables,
                           size_t *count);

/* Lists the numbers of the dataset's steps that have a variable. It is allocated. */
paso_status paso_steps(paso_variable variable, size_t **steps, size_t *count);

#define PASO_VARIES SIZE_MAX

/* Steps of the dataset that follow each other, and in which a variable has one type, kind and shape. */
typedef struct paso_period {
    size_t first_step;
    size_t step_count;
    int damaged;   /* These steps cannot be read, and may or may not have the variable. The rest is zero. */
    size_t blocks; /* Of a local array. Its shape here is that of its blocks, with PASO_VARIES where they differ. */
    paso_variable_info info; /* Without the name. */
} paso_period;

/* Lists in order the periods of a file's variable. It is allocated. */
paso_status paso_periods(paso_variable variable, paso_period **periods, size_t *count);

/* Makes paso_periods quick for the variables that were inquired, with one pass over the steps in place of one for each. */
paso_status paso_survey(paso_dataset reader);

/* The least and greatest cell. Each starts with the bytes of one element of the variable's type. */
typedef struct paso_bounds {
    int known; /* The writer kept statistics, the type has an order, and there are cells. */
    uint64_t min[2];
    uint64_t max[2];
} paso_bounds;

/* Gives the bounds of the selected steps or block. Without steps, that is the open one, or else all. */
paso_status paso_min_max(paso_variable variable, const paso_selection *selection, paso_bounds *bounds);

/* A variable over some steps. */
typedef struct paso_summary {
    paso_variable_info info; /* In the first of those steps that has it. */
    size_t step_count;       /* How many of them have it. */
    paso_bounds bounds;
} paso_summary;

/*
 * Is paso_variables with the steps and bounds of each, and is quicker than asking each variable.
 * A name whose type, kind or number of axes changes has a summary for each, the earliest first. It is allocated.
 */
paso_status paso_summaries(paso_dataset reader, const paso_selection *selection, paso_summary **summaries,
                           size_t *count);

/* What one put wrote. */
typedef struct paso_block {
    size_t axes;
    const size_t *start; /* All zeros in a local array. */
    const size_t *count;
    size_t writer;      /* Its rank. */
    size_t stored_size; /* In bytes. */
    int compressed;
    paso_bounds bounds; /* Of a number that is a value, both are that value. */
} paso_block;

/* Lists the blocks in the selected steps, or the selected block. It is allocated. */
paso_status paso_blocks(paso_variable variable, const paso_selection *selection, paso_block **blocks, size_t *count);

typedef enum paso_detail { PASO_SHAPE_ONLY, PASO_WITH_BOUNDS, PASO_WITH_BLOCKS } paso_detail;

/* A variable in one step. */
typedef struct paso_step_info {
    size_t axes;
    const size_t *shape;
    paso_bounds bounds; /* With PASO_WITH_BOUNDS. */
    size_t block_count; /* With PASO_WITH_BLOCKS. */
    const paso_block *blocks;
} paso_step_info;

/*
 * Gives what paso_describe, paso_min_max or paso_blocks would for each selected step, in a fraction of their time.
 * The list ends early once it has thousands of blocks: ask again for the other steps. It is allocated.
 */
paso_status paso_describe_steps(paso_variable variable, const paso_selection *selection, paso_detail detail,
                                paso_step_info **steps, size_t *count);

/* Attributes */

/* A small named value, or a list of them. A variable's is named "variable/attribute". */
typedef struct paso_attribute {
    const char *name;
    paso_type type;
    int is_list; /* It tells a list of one element from a single value. */
    size_t count;
    const void *data; /* The elements. Those of PASO_STRING are each a const char *. */
} paso_attribute;

/*
 * Sets attributes, which are stored with the next step that ends. They can change their values, but not their types.
 * It stops at the first that is wrong. One that came after the last step makes paso_close PASO_INVALID, with all steps stored.
 */
paso_status paso_set_attributes(paso_dataset writer, const paso_attribute *attributes, size_t count);

/* Is paso_end_step with attributes that belong to the step. If that is discarded, also by another rank, they are not set. */
paso_status paso_end_step_with(paso_dataset writer, const paso_attribute *attributes, size_t count);

/*
 * Lists by name the attributes that were set in step `since` or later, with their values in the
 * selected step. Without one, that is the open step, or else the last. It is allocated.
 */
paso_status paso_attributes(paso_dataset reader, const paso_selection *selection, size_t since,
                            paso_attribute **attributes, size_t *count);

/* Config files */

/* An operator that a config file gives a variable. */
typedef struct paso_operation {
    const char *variable;
    const char *operator_name;
    const paso_parameter *parameters;
    size_t parameter_count;
} paso_operation;

/* A way to reach storage that a config file gives an IO, such as "File". */
typedef struct paso_transport {
    const char *type;
    const paso_parameter *parameters;
    size_t parameter_count;
} paso_transport;

/* What a config file says of one IO. engine and parameters are for paso_options. */
typedef struct paso_io_config {
    const char *name;
    const char *engine; /* NULL if it names none. */
    const paso_parameter *parameters;
    size_t parameter_count;
    const paso_operation *operations;
    size_t operation_count;
    const paso_transport *transports;
    size_t transport_count;
    const char *const *warnings; /* What was passed over in its entry. They are for a program that uses the IO. */
    size_t warning_count;
} paso_io_config;

/* An operator that a config file defines under a name. The operations that use it have its parameters already. */
typedef struct paso_named_operator {
    const char *name;
    const char *operator_name;
    const paso_parameter *parameters;
    size_t parameter_count;
} paso_named_operator;

typedef struct paso_config {
    const paso_io_config *ios;
    size_t io_count;
    const paso_named_operator *operators;
    size_t operator_count;
    const char *const *warnings; /* What was passed over outside the entries of IOs. */
    size_t warning_count;
} paso_config;

/* Reads one of ADIOS2's XML or YAML files as ADIOS2 does, and prints nothing. The result is allocated. */
paso_status paso_read_config(const char *path, paso_config **config);

#ifdef __cplusplus
}
#endif

#endif
