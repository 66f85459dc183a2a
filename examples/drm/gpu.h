/* The little that differs between kernel drivers: naming the chip, getting memory, and running commands. */
#ifndef GPU_H
#define GPU_H

#include <stdint.h>

#include "kshade.h"

#define GPU_MEMORY_BYTES (1 << 20)
#define GPU_PATIENCE_SECONDS 5

struct gpu {
    int node;
    /* KSHADE_TARGET_NONE if kshade has no target for the chip. */
    kshade_target target;
    char chip[64];
    /* The one buffer, as the kernel, the GPU and this program know it. */
    uint32_t handle;
    uint64_t address;
    unsigned char *memory;
    uint32_t context;
};

struct driver {
    const char *name;
    void (*identify)(struct gpu *gpu);
    /* Makes the buffer, and gives the offset at which the node maps it. */
    uint64_t (*allocate)(struct gpu *gpu);
    /* Returns when the commands are done. They are in the buffer, and seven more words may be written after them. */
    void (*run)(struct gpu *gpu, uint32_t *commands, uint32_t words);
};

extern const struct driver amdgpu_driver, msm_driver;

/* An ioctl that ends the program if it fails. */
#define CALL(gpu, request, argument) call(gpu, request, argument, #request)
void call(const struct gpu *gpu, unsigned long request, void *argument, const char *name);

/* When to stop waiting, in nanoseconds of CLOCK_MONOTONIC. */
uint64_t deadline(void);

static inline uint64_t address_of(const struct gpu *gpu, const void *object)
{
    return gpu->address + (uint64_t)((const unsigned char *)object - gpu->memory);
}

#endif
