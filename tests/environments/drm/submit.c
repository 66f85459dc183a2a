/*
 * Linked into examples/drm with --wrap, between it and Mesa's drm-shim, which runs nothing. From the ioctls it learns
 * what a submission gives the GPU, and has examples/simulator.rs run that.
 */
#include <err.h>
#include <libdrm/amdgpu_drm.h>
#include <libdrm/msm_drm.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../../include/kshade.h"

#define REQUIRE(condition) ((condition) ? (void)0 : errx(3, "the kernel would want %s", #condition))

int __real_ioctl(int node, unsigned long request, void *argument);

/* The program has one buffer. */
static struct {
    uint32_t handle;
    uint64_t address, bytes, offset;
} buffer;

/* The fence of the last submission, which the shim does not number. Nothing runs until that is waited for. */
static uint32_t fence = 100;
static uint64_t commands_address, commands_bytes;

/* No ioctl says which part of the buffer is the workspace. */
static struct kshade_range workspace;

kshade_error_code __real_kshade_launch(const struct kshade_launch_info *launch, struct kshade_launch_result *result);

kshade_error_code __wrap_kshade_launch(const struct kshade_launch_info *launch, struct kshade_launch_result *result)
{
    workspace = launch->work.workspace;
    return __real_kshade_launch(launch, result);
}

static void run(int node)
{
    const uint64_t header[] = {
        buffer.address, buffer.bytes, commands_address, commands_bytes, workspace.address, workspace.bytes,
    };
    const ssize_t bytes = (ssize_t)buffer.bytes;
    void *memory = mmap(NULL, buffer.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, node, (off_t)buffer.offset);

    if (send(STDIN_FILENO, header, sizeof header, 0) != sizeof header || send(STDIN_FILENO, memory, bytes, 0) != bytes ||
        recv(STDIN_FILENO, memory, bytes, MSG_WAITALL) != bytes)
        errx(3, "the simulator gave no answer");
}

static void submit_to_amdgpu(const struct drm_amdgpu_cs_in *submission)
{
    const struct drm_amdgpu_cs_chunk *const *chunks = (void *)submission->chunks;
    uint32_t listed = 0;

    for (uint32_t i = 0; i < submission->num_chunks; i++) {
        const struct drm_amdgpu_bo_list_in *list = (void *)chunks[i]->chunk_data;
        const struct drm_amdgpu_cs_chunk_ib *range = (void *)chunks[i]->chunk_data;

        if (chunks[i]->chunk_id == AMDGPU_CHUNK_ID_BO_HANDLES) {
            REQUIRE(4 * chunks[i]->length_dw == sizeof *list && list->bo_number == 1);
            listed = ((const struct drm_amdgpu_bo_list_entry *)list->bo_info_ptr)->bo_handle;
        } else {
            REQUIRE(chunks[i]->chunk_id == AMDGPU_CHUNK_ID_IB && 4 * chunks[i]->length_dw == sizeof *range);
            REQUIRE(range->ip_type == AMDGPU_HW_IP_GFX && range->va_start % 32 == 0 && range->ib_bytes % 32 == 0);
            commands_address = range->va_start;
            commands_bytes = range->ib_bytes;
        }
    }
    REQUIRE(listed == buffer.handle);
}

static void submit_to_msm(const struct drm_msm_gem_submit *submission)
{
    const struct drm_msm_gem_submit_bo *listed = (void *)submission->bos;
    const struct drm_msm_gem_submit_cmd *range = (void *)submission->cmds;

    REQUIRE(submission->flags == MSM_PIPE_3D0 && submission->nr_cmds == 1 && range->type == MSM_SUBMIT_CMD_BUF);
    REQUIRE(range->submit_idx < submission->nr_bos && listed[range->submit_idx].handle == buffer.handle);
    commands_address = buffer.address + range->submit_offset;
    commands_bytes = range->size;
}

int __wrap_ioctl(int node, unsigned long request, void *argument)
{
    union {
        union drm_amdgpu_gem_mmap map;
        struct drm_amdgpu_gem_va place;
        union drm_amdgpu_cs amdgpu_submission;
        union drm_amdgpu_wait_cs amdgpu_wait;
        struct drm_msm_gem_new create;
        struct drm_msm_gem_submit msm_submission;
        struct drm_msm_wait_fence msm_wait;
    } *it = argument;
    const int status = __real_ioctl(node, request, argument);

    /* The two drivers' requests differ in number, direction or size. */
    switch (status == 0 ? request : 0) {
    case DRM_IOCTL_AMDGPU_GEM_VA:
        REQUIRE(it->place.operation == AMDGPU_VA_OP_MAP && it->place.flags & AMDGPU_VM_PAGE_EXECUTABLE);
        buffer.handle = it->place.handle;
        buffer.address = it->place.va_address;
        buffer.bytes = it->place.map_size;
        break;
    case DRM_IOCTL_AMDGPU_GEM_MMAP:
        buffer.offset = it->map.out.addr_ptr;
        break;
    case DRM_IOCTL_AMDGPU_CS:
        submit_to_amdgpu(&it->amdgpu_submission.in);
        it->amdgpu_submission.out.handle = ++fence;
        break;
    case DRM_IOCTL_AMDGPU_WAIT_CS:
        REQUIRE(it->amdgpu_wait.in.handle == fence);
        run(node);
        it->amdgpu_wait.out.status = 0;
        break;
    case DRM_IOCTL_MSM_GEM_NEW:
        buffer.handle = it->create.handle;
        buffer.bytes = it->create.size;
        break;
    case DRM_IOCTL_MSM_GEM_INFO:
        /* The shim's answer is the same for the address and for the offset. It is the second of two 64-bit words. */
        memcpy(&buffer.address, (uint64_t *)argument + 1, sizeof buffer.address);
        buffer.offset = buffer.address;
        break;
    case DRM_IOCTL_MSM_GEM_SUBMIT:
        submit_to_msm(&it->msm_submission);
        it->msm_submission.fence = ++fence;
        break;
    case DRM_IOCTL_MSM_WAIT_FENCE:
        REQUIRE(it->msm_wait.fence == fence);
        run(node);
    }
    return status;
}
