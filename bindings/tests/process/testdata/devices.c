/* devices DRIVER: puts and gets with the memory of the stand-in in driver.c, which is loaded late. */
#include <dlfcn.h>

#include "work.h"

enum { COUNT = 1000, SIZE = COUNT * sizeof(double) };

int main(int count, char **arguments) {
    CHECK(count == 2);
    paso_parameter without_kernels = {"StatsLevel", "0"};
    paso_options options = {.parameters = &without_kernels, .parameter_count = 1};
    struct writer writer = open_writer("device.bp", &options, COUNT);
    write_steps(&writer, 1);

    void *driver = dlopen(arguments[1], RTLD_NOW);
    CHECK(driver != NULL);
    int (*is_started)(void) = dlsym(driver, "standin_is_started");
    int (*thread_is_untouched)(void) = dlsym(driver, "standin_thread_is_untouched");
    void *(*allocate)(void) = dlsym(driver, "standin_allocate");
    void *(*bytes)(void) = dlsym(driver, "standin_bytes");
    write_steps(&writer, 1);
    CHECK(!is_started());

    double *on_device = allocate();
    double *cells = bytes();
    paso_memory memory;
    OK(paso_memory_of(on_device, &memory));
    CHECK(memory == PASO_DEVICE_MEMORY);
    OK(paso_memory_of(cells, &memory));
    CHECK(memory == PASO_HOST_MEMORY);

    paso_selection ways[] = {{.deferred = 0}, {.deferred = 1}, {.memory = PASO_DEVICE_MEMORY}};
    for (int i = 0; i < 3; i++) {
        size_t step;
        OK(paso_begin_step(writer.dataset, PASO_NO_TIMEOUT, &step));
        for (size_t j = 0; j < COUNT; j++) {
            cells[j] = cell(step, j);
        }
        OK(paso_put(writer.x, &ways[i], on_device, SIZE));
        OK(paso_end_step(writer.dataset));
    }
    write_steps(&writer, 1);
    close_writer(&writer);
    CHECK(read_dataset("device.bp", NULL) == 6);

    paso_dataset reader;
    paso_variable x;
    OK(paso_open("device.bp", PASO_READ_RANDOM_ACCESS, NULL, &reader));
    OK(paso_inquire(reader, "x", &x));
    for (int i = 0; i < 3; i++) {
        memset(cells, 0, SIZE);
        OK(paso_get(x, &ways[i], on_device, SIZE));
        OK(paso_perform(reader));
        CHECK(cells[COUNT - 1] == cell(0, COUNT - 1));
    }
    CHECK(thread_is_untouched());

    CHECK(paso_get(x, &(paso_selection){.memory = PASO_DEVICE_MEMORY}, cells, SIZE) == PASO_INVALID);
    ERROR_HAS("said to be on a GPU");
    CHECK(paso_get(x, NULL, on_device + (1 << 17) - 1, SIZE) == PASO_INVALID);
    ERROR_HAS("the allocation has 8 bytes");
    OK(paso_close(reader));
    return 0;
}
