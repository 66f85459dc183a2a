/* Fills a buffer and copies it on a real GPU, through a render node, and checks the data. See README.md. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libdrm/drm.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "../c/shaders.h"
#include "gpu.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { FIRST_RENDER_NODE = 128, RENDER_NODES = 64, PAGE_BYTES = 4096, COMMAND_WORDS = 4096, DATA_WORDS = 2048 };
/* The elements fill no whole number of workgroups, and words that must not change follow them. */
enum { ELEMENTS = 1000, ELEMENT_WORDS = 4, WORDS = ELEMENTS * ELEMENT_WORDS, CHECKED_WORDS = WORDS + 256 };
/* Too few for the elements, so that the copy loops. */
enum { COPY_GROUPS = 3 };
#define UNTOUCHED 0xdeadbeef

static struct gpu gpu;
static const struct driver *driver;

void call(const struct gpu *gpu, unsigned long request, void *argument, const char *name)
{
    while (ioctl(gpu->node, request, argument) != 0)
        if (errno != EINTR && errno != EAGAIN)
            err(1, "%s", name);
}

uint64_t deadline(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec + GPU_PATIENCE_SECONDS) * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Says what is behind an open node, and whether kshade has a target for it. */
static bool is_usable(const char *path)
{
    char name[32] = "";
    struct drm_version version = {.name = name, .name_len = sizeof name - 1};

    if (ioctl(gpu.node, DRM_IOCTL_VERSION, &version) != 0)
        err(2, "%s is no render node", path);
    driver = !strcmp(name, amdgpu_driver.name) ? &amdgpu_driver : !strcmp(name, msm_driver.name) ? &msm_driver : NULL;
    if (driver)
        driver->identify(&gpu);
    printf("%s: %s %d.%d, %s\n", path, name, version.version_major, version.version_minor,
           driver ? gpu.chip : "which this program cannot drive");
    return gpu.target != KSHADE_TARGET_NONE;
}

static void open_gpu(const char *chosen)
{
    for (int index = 0; index < (chosen ? 1 : RENDER_NODES); index++) {
        char usual[32];
        const char *path = chosen ? chosen : usual;

        snprintf(usual, sizeof usual, "/dev/dri/renderD%d", FIRST_RENDER_NODE + index);
        gpu.node = open(path, O_RDWR);
        if (gpu.node >= 0 && is_usable(path))
            return;
        if (gpu.node < 0 && (chosen || errno != ENOENT))
            warn("%s", path);
    }
    errx(2, "found no AMD GFX10, and no Adreno 420, 530, 618 or 630");
}

/* A spare page follows each object, since some chips fetch past the end of their code. */
static void *allocate(size_t bytes)
{
    static size_t used;
    void *object = gpu.memory + used;

    used += (bytes + 2 * PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    if (used > GPU_MEMORY_BYTES)
        errx(1, "the GPU's buffer is full");
    return object;
}

static void check(kshade_error_code code, const struct kshade_error *why)
{
    if (code != KSHADE_OK)
        errx(1, "%s", why->cause);
}

/* Compiles a shader and runs it. Its bindings are the buffers, in their order, and its push constant is ELEMENTS. */
static void dispatch(struct kshade_source source, uint32_t groups, uint32_t *first, uint32_t *second)
{
    static unsigned char arena[256 << 10];
    static uint32_t output[4096];
    static struct kshade_result result = {.size = sizeof result};
    const struct kshade_request request = {.size = sizeof request, .target = gpu.target, .source = source};
    const struct kshade_summary *summary = &result.compiled.summary;
    const uint32_t elements = ELEMENTS, *buffers[] = {first, second};
    struct kshade_bound resources[COUNT(buffers)] = {{.binding = 0}, {.binding = 1}};
    struct kshade_launch_result launched = {.size = sizeof launched};

    check(kshade_compile(&request, arena, sizeof arena, output, sizeof output, &result), &result.error);

    const struct kshade_uploaded stage = {
        .result = &result,
        .output = output,
        .output_bytes = summary->output_bytes,
        .address = address_of(&gpu, memcpy(allocate(summary->upload_bytes), output, summary->upload_bytes)),
    };
    struct kshade_launch_info launch = {
        .size = sizeof launch,
        .stages = &stage,
        .stage_count = 1,
        .resources = resources,
        .resource_count = second ? 2 : 1,
        .push_constants = &elements,
        .push_constant_bytes = sizeof elements,
        .commands = allocate(4 * COMMAND_WORDS),
        .command_words = COMMAND_WORDS,
        .data = allocate(4 * DATA_WORDS),
        .data_words = DATA_WORDS,
        .work.groups = {groups, 1, 1},
    };

    for (size_t i = 0; i < launch.resource_count; i++) {
        const struct kshade_view view = {
            .kind = KSHADE_RESOURCE_KIND_STORAGE_BUFFER,
            .address = address_of(&gpu, buffers[i]),
            .bytes = 4 * WORDS,
        };

        check(kshade_describe(gpu.target, &view, &resources[i].descriptor, &launched.error), &launched.error);
    }
    launch.data_address = address_of(&gpu, launch.data);
    check(kshade_workspace_bytes(&launch, &launched), &launched.error);
    launch.work.workspace.bytes = launched.workspace_bytes;
    launch.work.workspace.address = address_of(&gpu, allocate(launched.workspace_bytes));
    check(kshade_launch(&launch, &launched), &launched.error);
    driver->run(&gpu, launch.commands, launched.written.command_words);
}

static uint32_t *new_buffer(void)
{
    uint32_t *words = allocate(4 * CHECKED_WORDS);

    for (int i = 0; i < CHECKED_WORDS; i++)
        words[i] = UNTOUCHED;
    return words;
}

static bool holds(const char *name, const uint32_t *words, const uint32_t *expected)
{
    int wrong = 0;

    for (int i = 0; i < CHECKED_WORDS; i++) {
        const uint32_t due = i < WORDS ? expected[i] : UNTOUCHED;

        if (words[i] != due && wrong++ < 4)
            printf("%s: word %d is %08x, and should be %08x\n", name, i, words[i], due);
    }
    printf("%s: %s, %d of %d words are wrong\n", name, wrong ? "FAILED" : "ok", wrong, CHECKED_WORDS);
    return wrong == 0;
}

static bool fills(void)
{
    static const uint32_t pattern[ELEMENT_WORDS] = {0x00c0ffee, 1, 0x80000000, 0x12345678};
    static unsigned char record[SHADER_RECORD_BYTES];
    static uint32_t expected[WORDS];
    uint32_t *buffer = new_buffer();

    for (int i = 0; i < WORDS; i++)
        expected[i] = pattern[i % ELEMENT_WORDS];
    dispatch(build_fill(record, pattern, ELEMENT_WORDS), ELEMENTS / SHADER_GROUP_SIZE + 1, buffer, NULL);
    return holds("fill", buffer, expected);
}

static bool copies(void)
{
    static unsigned char record[SHADER_RECORD_BYTES];
    static uint32_t expected[WORDS];
    uint32_t *from = new_buffer(), *to = new_buffer();

    for (uint32_t i = 0; i < WORDS; i++) {
        from[i] = (i + 1) * 0x9e3779b1;
        expected[i] = __builtin_bswap32(from[i]);
    }
    dispatch(build_copy(record, ELEMENT_WORDS, true), COPY_GROUPS, from, to);
    return holds("copy", to, expected);
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
        errx(2, "usage: %s [RENDER_NODE]", argv[0]);
    /* If the GPU hangs the machine, what was printed so far should be seen. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    open_gpu(argv[1]);
    gpu.memory = mmap(NULL, GPU_MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, gpu.node, driver->allocate(&gpu));
    if (gpu.memory == MAP_FAILED)
        err(1, "mmap");

    const bool filled = fills(), copied = copies();

    return !(filled && copied);
}
