/* The kernel driver for Adreno. It chooses each buffer's GPU address, and every open node has a queue numbered zero. */
#include <libdrm/msm_drm.h>
#include <stdio.h>

#include "gpu.h"

/* libdrm's copy of the header can be years behind the kernel's, with other names for the same bytes. */
#ifdef MSM_INFO_IOVA
#define MSM_INFO_GET_OFFSET 0
#define MSM_INFO_GET_IOVA MSM_INFO_IOVA
#define QUESTION flags
#define ANSWER offset
#else
#define QUESTION info
#define ANSWER value
#endif

#define NANOSECONDS 1000000000

/* Each Adreno needs values of its own in some registers, so a near relative will not do. The a330 has no compute. */
static void identify(struct gpu *gpu)
{
    struct drm_msm_param model = {.pipe = MSM_PIPE_3D0, .param = MSM_PARAM_GPU_ID};

    CALL(gpu, DRM_IOCTL_MSM_GET_PARAM, &model);
    snprintf(gpu->chip, sizeof gpu->chip, "Adreno %u", (unsigned)model.value);
    gpu->target = model.value == 420   ? KSHADE_TARGET_A420
                  : model.value == 530 ? KSHADE_TARGET_A530
                  : model.value == 618 ? KSHADE_TARGET_A618
                  : model.value == 630 ? KSHADE_TARGET_A630
                                       : KSHADE_TARGET_NONE;
}

static uint64_t ask(struct gpu *gpu, uint32_t question)
{
    struct drm_msm_gem_info about = {.handle = gpu->handle, .QUESTION = question};

    CALL(gpu, DRM_IOCTL_MSM_GEM_INFO, &about);
    return about.ANSWER;
}

static uint64_t allocate(struct gpu *gpu)
{
    /* Write-combined memory is never in the CPU's caches. */
    struct drm_msm_gem_new create = {.size = GPU_MEMORY_BYTES, .flags = MSM_BO_WC};

    CALL(gpu, DRM_IOCTL_MSM_GEM_NEW, &create);
    gpu->handle = create.handle;
    gpu->address = ask(gpu, MSM_INFO_GET_IOVA);
    return ask(gpu, MSM_INFO_GET_OFFSET);
}

static void run(struct gpu *gpu, uint32_t *commands, uint32_t words)
{
    struct drm_msm_gem_submit_bo buffer = {.flags = MSM_SUBMIT_BO_READ | MSM_SUBMIT_BO_WRITE, .handle = gpu->handle};
    const struct drm_msm_gem_submit_cmd range = {
        .type = MSM_SUBMIT_CMD_BUF,
        .submit_offset = (uint32_t)(address_of(gpu, commands) - gpu->address),
        .size = 4 * words,
    };
    struct drm_msm_gem_submit submission = {
        .flags = MSM_PIPE_3D0,
        .nr_bos = 1,
        .bos = (uintptr_t)&buffer,
        .nr_cmds = 1,
        .cmds = (uintptr_t)&range,
    };

    CALL(gpu, DRM_IOCTL_MSM_GEM_SUBMIT, &submission);

    const uint64_t until = deadline();
    struct drm_msm_wait_fence wait = {.fence = submission.fence, .timeout = {until / NANOSECONDS, until % NANOSECONDS}};

    CALL(gpu, DRM_IOCTL_MSM_WAIT_FENCE, &wait);
}

const struct driver msm_driver = {"msm", identify, allocate, run};
