/* Boxes, ghost cells, local arrays and values, a shape that changes, and appending. */
#include "scenario.h"

enum { rows = 2, columns = 4, steps = 3 };

static void put_grid(adios2_io *io, adios2_engine *writer, size_t step) {
    int32_t padded[rows + 2][columns + 2];
    for (size_t i = 0; i < rows + 2; i++) {
        for (size_t j = 0; j < columns + 2; j++) {
            padded[i][j] = (int32_t)(1000 * step + 100 * rank + 10 * i + j);
        }
    }
    adios2_variable *grid = adios2_inquire_variable(io, "grid");
    MUST(adios2_set_memory_selection(grid, 2, (size_t[]){1, 1}, (size_t[]){rows + 2, columns + 2}));
    MUST(adios2_put(writer, grid, padded, adios2_mode_sync));
}

static void put_ragged(adios2_io *io, adios2_engine *writer, size_t step) {
    const double cells[] = {step + 0.5, rank + 0.25, -3, 4, 5, 6, 7, 8};
    adios2_variable *growing = adios2_inquire_variable(io, "growing");
    MUST(adios2_set_shape(growing, 1, (size_t[]){(step + 1) * ranks}));
    MUST(adios2_set_selection(growing, 1, (size_t[]){(step + 1) * rank}, (size_t[]){step + 1}));
    MUST(adios2_put(writer, growing, cells, adios2_mode_deferred));

    adios2_variable *particles = adios2_inquire_variable(io, "particles");
    for (size_t block = 0; block < 2; block++) {
        MUST(adios2_set_selection(particles, 2, NULL, (size_t[]){1 + block + rank, 2}));
        MUST(adios2_put(writer, particles, cells + block, adios2_mode_deferred));
    }
    MUST(adios2_perform_puts(writer));
}

static void put_step(adios2_io *io, adios2_engine *writer, size_t step) {
    size_t number, inside;
    begin_step(writer, adios2_step_mode_append);
    MUST(adios2_current_step(&number, writer));
    MUST(adios2_between_step_pairs(&inside, writer));
    say("step %zu, inside %zu\n", number, inside);

    put_grid(io, writer, step);
    MUST(adios2_perform_data_write(writer));
    put_ragged(io, writer, step);
    const int64_t load = (int64_t)(10 * step + rank);
    MUST(adios2_put_by_name(writer, "load", &load, adios2_mode_sync));
    if (step == 1 && rank == 0) {
        MUST(adios2_put_by_name(writer, "rare", &load, adios2_mode_sync));
    }

    MUST(adios2_end_step(writer));
    MUST(adios2_between_step_pairs(&inside, writer));
    say("inside %zu\n", inside);
}

void write_blocks(void) {
    adios2_adios *adios = start(NULL);
    adios2_io *io = adios2_declare_io(adios, "blocks");
    const adios2_constant_dims changing = adios2_constant_dims_false;
    adios2_define_variable(io, "grid", adios2_type_int32_t, 2, (size_t[]){rows * ranks, columns},
                           (size_t[]){rows * rank, 0}, (size_t[]){rows, columns}, changing);
    adios2_define_variable(io, "growing", adios2_type_double, 1, &ranks, &rank, (size_t[]){1}, changing);
    adios2_define_variable(io, "particles", adios2_type_double, 2, NULL, NULL, (size_t[]){1, 2}, changing);
    adios2_define_variable(io, "load", adios2_type_int64_t, 1, &adios2_local_value_dim, NULL, NULL, changing);
    adios2_define_variable(io, "rare", adios2_type_int64_t, 0, NULL, NULL, NULL, changing);

    adios2_engine *writer = open_file(io, "a.bp", adios2_mode_write);
    for (size_t step = 0; step < steps - 1; step++) {
        put_step(io, writer, step);
    }
    MUST(adios2_flush(writer));
    MUST(adios2_flush_all_engines(io));
    MUST(adios2_flush_all(adios));
    MUST(adios2_close(writer));

#if ADIOS2_USE_MPI
    writer = adios2_open_new_comm(io, "a.bp", adios2_mode_append, MPI_COMM_WORLD);
#else
    writer = adios2_open(io, "a.bp", adios2_mode_append);
#endif
    put_step(io, writer, steps - 1);
    MUST(adios2_close_by_index(writer, -1));
    MUST(adios2_finalize(adios));
}

static void read_selections(adios2_io *io) {
    adios2_engine *reader = open_file(io, "a.bp", adios2_mode_readRandomAccess);
    adios2_variable *grid = adios2_inquire_variable(io, "grid");
    size_t count;

    int32_t series[2][rows][2];
    MUST(adios2_set_selection(grid, 2, (size_t[]){ranks - 1, 1}, (size_t[]){rows, 2}));
    MUST(adios2_set_step_selection(grid, 1, 2));
    MUST(adios2_selection_size(&count, grid));
    MUST(adios2_get_by_name(reader, "grid", series, adios2_mode_deferred));
    MUST(adios2_perform_gets(reader));
    say_elements("a box in two steps", adios2_type_int32_t, series, count);

    int32_t padded[rows + 1][4] = {{0}};
    MUST(adios2_set_step_selection(grid, 2, 1));
    MUST(adios2_set_memory_selection(grid, 2, (size_t[]){1, 1}, (size_t[]){rows + 1, 4}));
    MUST(adios2_get(reader, grid, padded, adios2_mode_sync));
    say_elements("among ghost cells", adios2_type_int32_t, padded, (rows + 1) * 4);

    size_t extent;
    double last[steps];
    adios2_variable *growing = adios2_inquire_variable(io, "growing");
    MUST(adios2_set_step_selection(growing, steps - 1, 1));
    MUST(adios2_variable_shape(&extent, growing));
    MUST(adios2_set_block_selection(growing, ranks - 1));
    MUST(adios2_selection_size(&count, growing));
    MUST(adios2_get(reader, growing, last, adios2_mode_sync));
    say_extents("grown", &extent, 1);
    say_elements("its last block", adios2_type_double, last, count);
    MUST(adios2_close(reader));
}

static void read_column_major(adios2_io *io) {
    adios2_engine *reader = open_file(io, "a.bp", adios2_mode_readRandomAccess);
    adios2_variable *grid = adios2_inquire_variable(io, "grid");
    size_t shape[2];
    int32_t cells[3 * 2];
    MUST(adios2_variable_shape(shape, grid));
    MUST(adios2_set_selection(grid, 2, (size_t[]){1, 0}, (size_t[]){3, 2}));
    MUST(adios2_get(reader, grid, cells, adios2_mode_sync));
    say_extents("column-major shape", shape, 2);
    say_elements("column-major box", adios2_type_int32_t, cells, LENGTH(cells));
    MUST(adios2_close(reader));
}

void read_blocks(void) {
    dump();
    adios2_adios *adios = start(NULL);
    read_selections(adios2_declare_io(adios, "selections"));
    read_column_major(adios2_declare_io_order(adios, "columns", adios2_arrayordering_columnmajor));
    MUST(adios2_finalize(adios));
}
