/*
 * The program of docs/tutorial.md: it reflects, compiles and launches examples/shaders/histogram.comp.spv. It runs under
 * examples/simulator.rs, which plays the GPU.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kshade.h"

enum { VALUES_BINDING = 0, BINS_BINDING = 1, VALUES = 1000, GROUPS = 2 };
enum { PAGE_BYTES = 4096, COMMAND_WORDS = 4096, DATA_WORDS = 2048 };

/* One buffer that the CPU and the GPU both see. */
#define MEMORY_ADDRESS UINT64_C(0x10000000)
static uint32_t memory[1 << 20];

static void check(kshade_error_code code, const struct kshade_error *why)
{
    if (code != KSHADE_OK)
        errx(1, "%s", why->cause);
}

/* A spare page follows each object, since some chips fetch past the end of their code. */
static void *allocate(size_t bytes)
{
    static size_t used;
    void *object = (char *)memory + used;

    used += (bytes + 2 * PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    if (used > sizeof memory)
        errx(1, "the GPU's memory is full");
    return object;
}

static uint64_t address_of(const void *object)
{
    return MEMORY_ADDRESS + (uint64_t)((const char *)object - (const char *)memory);
}

/* Stands for the kernel's calls that submit commands and wait for them. */
static void submit(const uint32_t *commands, uint32_t words, struct kshade_range workspace)
{
    const uint64_t header[] = {
        MEMORY_ADDRESS, sizeof memory, address_of(commands), 4 * words, workspace.address, workspace.bytes,
    };

    if (send(STDIN_FILENO, header, sizeof header, 0) != sizeof header ||
        send(STDIN_FILENO, memory, sizeof memory, 0) != sizeof memory ||
        recv(STDIN_FILENO, memory, sizeof memory, MSG_WAITALL) != sizeof memory)
        errx(1, "the simulator gave no answer");
}

static struct kshade_source read_source(const char *path)
{
    static unsigned char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    size_t length;

    if (!file)
        err(2, "%s", path);
    length = fread(bytes, 1, sizeof bytes, file);
    if (!feof(file))
        errx(2, "%s: cannot read it all", path);
    fclose(file);
    return (struct kshade_source){.bytes = bytes, .length = length};
}

static uint32_t declared_bytes(const struct kshade_reflection *shader, uint32_t binding)
{
    for (uint32_t i = 0; i < shader->resources.count; i++)
        if (shader->resources.items[i].binding == binding)
            return shader->resources.items[i].bytes;
    errx(1, "the shader declares no binding %u", binding);
}

static struct kshade_bound bind_buffer(uint32_t target, uint32_t binding, const void *buffer, size_t bytes)
{
    const struct kshade_view view = {
        .kind = KSHADE_RESOURCE_KIND_STORAGE_BUFFER,
        .address = address_of(buffer),
        .bytes = bytes,
    };
    struct kshade_bound bound = {.binding = binding};
    struct kshade_error error;

    check(kshade_describe(target, &view, &bound.descriptor, &error), &error);
    return bound;
}

static void dispatch(const struct kshade_uploaded *stage, const struct kshade_bound *resources, size_t resource_count)
{
    struct kshade_launch_result launched = {.size = sizeof launched};
    struct kshade_launch_info launch = {
        .size = sizeof launch,
        .stages = stage,
        .stage_count = 1,
        .resources = resources,
        .resource_count = resource_count,
        .commands = allocate(4 * COMMAND_WORDS),
        .command_words = COMMAND_WORDS,
        .data = allocate(4 * DATA_WORDS),
        .data_words = DATA_WORDS,
        .work.groups = {GROUPS, 1, 1},
    };

    launch.data_address = address_of(launch.data);
    check(kshade_workspace_bytes(&launch, &launched), &launched.error);
    launch.work.workspace.bytes = launched.workspace_bytes;
    launch.work.workspace.address = address_of(allocate(launched.workspace_bytes));
    check(kshade_launch(&launch, &launched), &launched.error);
    submit(launch.commands, launched.written.command_words, launch.work.workspace);
}

int main(int argc, char **argv)
{
    static unsigned char arena[512 << 10], code[64 << 10];
    static struct kshade_reflect_result reflected = {.size = sizeof reflected};
    static struct kshade_result compiled = {.size = sizeof compiled};
    const struct kshade_summary *summary = &compiled.compiled.summary;
    const char *chip = getenv("SIMULATED_TARGET");

    if (argc != 2 || !chip)
        errx(2, "usage: cargo run --example simulator -- TARGET %s SHADER", argv[0]);

    const uint32_t target = (uint32_t)atoi(chip);
    const struct kshade_request request = {.size = sizeof request, .target = target, .source = read_source(argv[1])};

    check(kshade_reflect(&request, arena, sizeof arena, &reflected), &reflected.error);
    check(kshade_compile(&request, arena, sizeof arena, code, sizeof code, &compiled), &compiled.error);

    const uint32_t bins_bytes = declared_bytes(&reflected.reflection, BINS_BINDING);
    uint32_t *values = allocate(4 * VALUES), *bins = allocate(bins_bytes);
    const struct kshade_uploaded stage = {
        .result = &compiled,
        .output = code,
        .output_bytes = summary->output_bytes,
        .address = address_of(memcpy(allocate(summary->upload_bytes), code, summary->upload_bytes)),
    };
    const struct kshade_bound buffers[] = {
        bind_buffer(target, VALUES_BINDING, values, 4 * VALUES),
        bind_buffer(target, BINS_BINDING, bins, bins_bytes),
    };

    for (uint32_t i = 0; i < VALUES; i++)
        values[i] = i * i;
    dispatch(&stage, buffers, sizeof buffers / sizeof *buffers);

    printf("bins:");
    for (uint32_t i = 0; i < bins_bytes / 4; i++)
        printf(" %u", bins[i]);
    printf("\n");
    return 0;
}
