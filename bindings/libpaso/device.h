/* What device.c offers to the rest of the engine. */
#ifndef PASO_DEVICE_H
#define PASO_DEVICE_H

#include <stdint.h>

#include "process.h"

typedef enum paso_vendor { PASO_NO_VENDOR, PASO_CUDA, PASO_HIP } paso_vendor;

/* Where memory is. It has no vendor if it is the host's, and no GPU library knows of it. */
typedef struct paso_place {
    paso_vendor vendor;
    int device;
    int is_pinned; /* It is known to be on the host, where the device can reach it. */
    int is_managed;
} paso_place;

/* Asks the GPU libraries that the program has loaded and started. It neither loads nor starts one. */
PASO_HIDDEN paso_place paso_locate(uintptr_t address);

/*
 * Returns the address of a word that is 0 while no library is loaded after the engine.
 * It returns NULL if a GPU library is there already.
 */
PASO_HIDDEN const uintptr_t *paso_later_library(void);

#endif
