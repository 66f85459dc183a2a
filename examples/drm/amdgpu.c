/* AMD's kernel driver. A program chooses its own GPU addresses, and lists its buffers with each submission. */
#include <err.h>
#include <libdrm/amdgpu_drm.h>
#include <stdio.h>

#include "gpu.h"

/* Older headers lack the last two families. */
enum { FAMILY_RAPHAEL = 149, FAMILY_MENDOCINO = 151, FIRST_NAVI2 = 0x28, AFTER_NAVI2 = 0x50 };
/* A submission is whole groups of eight words, filled up with packets that do nothing. */
#define FETCH_WORDS 8
#define ONE_WORD_NOP 0xffff1000

static struct drm_amdgpu_info_device device_of(struct gpu *gpu)
{
    /* Mesa's drm-shim writes all of its own version of the struct, whatever size is asked for. */
    union {
        struct drm_amdgpu_info_device device;
        char room[1024];
    } answer = {.room = {0}};
    struct drm_amdgpu_info query = {
        .query = AMDGPU_INFO_DEV_INFO,
        .return_pointer = (uintptr_t)&answer,
        .return_size = sizeof answer.device,
    };

    CALL(gpu, DRM_IOCTL_AMDGPU_INFO, &query);
    return answer.device;
}

static void identify(struct gpu *gpu)
{
    const struct drm_amdgpu_info_device device = device_of(gpu);

    snprintf(gpu->chip, sizeof gpu->chip, "device %04x, family %u, revision 0x%x", device.device_id, device.family,
             device.external_rev);
    switch (device.family) {
    case AMDGPU_FAMILY_NV:
        if (device.external_rev < AFTER_NAVI2)
            gpu->target = device.external_rev < FIRST_NAVI2 ? KSHADE_TARGET_GFX1010 : KSHADE_TARGET_GFX1030;
        break;
    case AMDGPU_FAMILY_VGH:
    case AMDGPU_FAMILY_YC:
    case FAMILY_RAPHAEL:
    case FAMILY_MENDOCINO:
        gpu->target = KSHADE_TARGET_GFX1030;
    }
}

static uint64_t allocate(struct gpu *gpu)
{
    union drm_amdgpu_ctx context = {.in = {.op = AMDGPU_CTX_OP_ALLOC_CTX, .priority = AMDGPU_CTX_PRIORITY_NORMAL}};
    /* System memory, which stays coherent with the CPU's caches. */
    union drm_amdgpu_gem_create create = {.in = {.bo_size = GPU_MEMORY_BYTES, .domains = AMDGPU_GEM_DOMAIN_GTT}};

    CALL(gpu, DRM_IOCTL_AMDGPU_CTX, &context);
    CALL(gpu, DRM_IOCTL_AMDGPU_GEM_CREATE, &create);
    gpu->context = context.out.alloc.ctx_id;
    gpu->handle = create.out.handle;
    gpu->address = device_of(gpu).virtual_address_offset;

    struct drm_amdgpu_gem_va place = {
        .handle = gpu->handle,
        .operation = AMDGPU_VA_OP_MAP,
        .flags = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE | AMDGPU_VM_PAGE_EXECUTABLE,
        .va_address = gpu->address,
        .map_size = GPU_MEMORY_BYTES,
    };
    union drm_amdgpu_gem_mmap map = {.in.handle = gpu->handle};

    CALL(gpu, DRM_IOCTL_AMDGPU_GEM_VA, &place);
    CALL(gpu, DRM_IOCTL_AMDGPU_GEM_MMAP, &map);
    return map.out.addr_ptr;
}

/* kshade's streams are for the graphics ring, dispatches too. */
static void run(struct gpu *gpu, uint32_t *commands, uint32_t words)
{
    while (words % FETCH_WORDS != 0)
        commands[words++] = ONE_WORD_NOP;

    const struct drm_amdgpu_bo_list_entry buffer = {.bo_handle = gpu->handle};
    const struct drm_amdgpu_bo_list_in list = {
        .bo_number = 1,
        .bo_info_size = sizeof buffer,
        .bo_info_ptr = (uintptr_t)&buffer,
    };
    const struct drm_amdgpu_cs_chunk_ib range = {
        .ip_type = AMDGPU_HW_IP_GFX,
        .va_start = address_of(gpu, commands),
        .ib_bytes = 4 * words,
    };
    const struct drm_amdgpu_cs_chunk chunks[] = {
        {.chunk_id = AMDGPU_CHUNK_ID_BO_HANDLES, .length_dw = sizeof list / 4, .chunk_data = (uintptr_t)&list},
        {.chunk_id = AMDGPU_CHUNK_ID_IB, .length_dw = sizeof range / 4, .chunk_data = (uintptr_t)&range},
    };
    const uint64_t pointers[] = {(uintptr_t)&chunks[0], (uintptr_t)&chunks[1]};
    union drm_amdgpu_cs submission = {.in = {.ctx_id = gpu->context, .num_chunks = 2, .chunks = (uintptr_t)pointers}};

    CALL(gpu, DRM_IOCTL_AMDGPU_CS, &submission);

    union drm_amdgpu_wait_cs wait = {.in = {
        .handle = submission.out.handle,
        .timeout = deadline(),
        .ip_type = AMDGPU_HW_IP_GFX,
        .ctx_id = gpu->context,
    }};

    CALL(gpu, DRM_IOCTL_AMDGPU_WAIT_CS, &wait);
    if (wait.out.status != 0)
        errx(1, "the GPU did not finish in %d seconds", GPU_PATIENCE_SECONDS);
}

const struct driver amdgpu_driver = {"amdgpu", identify, allocate, run};
