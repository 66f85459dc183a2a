/*
 * A whole driver's use of kshade, the same for every chip: it draws a textured pair of triangles twice, side by side, and
 * then fills a buffer by an indirect dispatch. It has no GPU, so it prints its memory and what it would submit.
 *
 *     scripts/build host --out kshade
 *     cc -Ikshade/include examples/c/launch.c examples/c/shaders.c kshade/lib/libkshade.a -o launch
 *     ./launch a618
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shaders.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* One buffer that the CPU and the GPU both see, and a range that only the GPU needs. */
#define MEMORY_ADDRESS UINT64_C(0x10000000)
#define WORKSPACE_ADDRESS UINT64_C(0x40000000)
static uint32_t memory[1 << 16];
static size_t memory_used;

enum { PAGE_BYTES = 4096, COMMAND_WORDS = 4096, DATA_WORDS = 2048, TEXTURE_SIDE = 4, FILL_WORDS = 100 };

static uint32_t target;
static struct kshade_error error;

static void check(kshade_error_code code, const struct kshade_error *why)
{
    if (code != KSHADE_OK) {
        fprintf(stderr, "%s\n", why->cause);
        exit(1);
    }
}

/* A spare page follows each object, since some chips fetch past the end of their code. */
static void *allocate(size_t bytes)
{
    void *object = (char *)memory + memory_used;

    memory_used += (bytes + 2 * PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    if (memory_used > sizeof memory) {
        fprintf(stderr, "the GPU's memory is full\n");
        exit(1);
    }
    return object;
}

static uint64_t address_of(const void *object)
{
    return MEMORY_ADDRESS + (uint64_t)((const char *)object - (const char *)memory);
}

static uint64_t upload(const void *bytes, size_t length)
{
    return address_of(memcpy(allocate(length), bytes, length));
}

struct shader {
    struct kshade_result result;
    uint32_t output[1024];
};

static struct kshade_uploaded compile(struct shader *shader, struct kshade_source source, uint32_t instanced_attributes)
{
    static unsigned char arena[64 << 10];
    struct kshade_request request = {.size = sizeof request, .target = target, .source = source};
    struct kshade_uploaded stage = {.result = &shader->result, .output = shader->output};

    request.state.instanced_attributes = instanced_attributes;
    shader->result.size = sizeof shader->result;
    check(kshade_compile(&request, arena, sizeof arena, shader->output, sizeof shader->output, &shader->result),
          &shader->result.error);
    stage.output_bytes = shader->result.compiled.summary.output_bytes;
    stage.address = upload(shader->output, shader->result.compiled.summary.upload_bytes);
    return stage;
}

static struct kshade_bound bind(uint32_t binding, struct kshade_view view)
{
    struct kshade_bound bound = {.binding = binding};

    check(kshade_describe(target, &view, &bound.descriptor, &error), &error);
    return bound;
}

/* Stands for the kernel's call that queues a range of command words. */
static void queue(uint64_t address, uint32_t words)
{
    if (words != 0)
        printf("queue %" PRIx64 " %" PRIx32 "\n", address, words);
}

static void submit(struct kshade_launch_info *launch)
{
    struct kshade_launch_result result = {.size = sizeof result};
    uint32_t done = 0, i;

    launch->size = sizeof *launch;
    launch->commands = allocate(4 * COMMAND_WORDS);
    launch->command_words = COMMAND_WORDS;
    launch->data = allocate(4 * DATA_WORDS);
    launch->data_words = DATA_WORDS;
    launch->data_address = address_of(launch->data);
    check(kshade_workspace_bytes(launch, &result), &result.error);
    launch->work.workspace = (struct kshade_range){WORKSPACE_ADDRESS, result.workspace_bytes};
    check(kshade_launch(launch, &result), &result.error);

    printf("submit %" PRIx64 " %" PRIx64 "\n", WORKSPACE_ADDRESS, result.workspace_bytes);
    for (i = 0; i < result.written.splices.count; i++) {
        const struct kshade_splice *splice = &result.written.splices.items[i];
        uint32_t repeat, position = splice->position;

        for (repeat = 0; repeat < splice->repeats; repeat++, position += splice->period) {
            queue(address_of(launch->commands + done), position - done);
            queue(splice->address, splice->words);
            done = position;
        }
    }
    queue(address_of(launch->commands + done), result.written.command_words - done);
}

/* Attribute 0 is a corner of the unit square, and attribute 1 is where the instance's square starts. */
static struct kshade_source build_vertex(void *record)
{
    struct kshade_builder builder = kshade_begin(record, SHADER_RECORD_BYTES, KSHADE_STAGE_VERTEX), *b = &builder;
    struct kshade_value zero = kshade_ratio(b, 0, 1), one = kshade_ratio(b, 1, 1), two = kshade_ratio(b, 2, 1);
    struct kshade_value corner = kshade_input(b, 0, 2, 0), start = kshade_input(b, 1, 2, 0);
    struct kshade_value position = kshade_ternary(b, KSHADE_OP_FMAD, corner, kshade_join(b, one, two), start);

    kshade_output(b, KSHADE_SLOT_POSITION, kshade_join(b, position, kshade_join(b, zero, one)));
    kshade_output(b, KSHADE_SLOT_GENERIC, corner);
    return kshade_finish(b);
}

/* Red grows to the right, and green downwards. */
static struct kshade_bound make_texture(void)
{
    struct kshade_view view = {
        .kind = KSHADE_RESOURCE_KIND_TEXTURE,
        .view_type = KSHADE_VIEW_TYPE_PLANE,
        .format = KSHADE_VK_FORMAT_R8G8B8A8_UNORM,
        .size = {TEXTURE_SIDE, TEXTURE_SIDE},
    };
    struct kshade_image_layout layout;
    unsigned char *texels;
    uint32_t x, y;

    check(kshade_lay_out_image(target, &view, &layout, &error), &error);
    texels = allocate(layout.bytes);
    for (y = 0; y < TEXTURE_SIDE; y++)
        for (x = 0; x < TEXTURE_SIDE; x++) {
            const unsigned char texel[4] = {(unsigned char)(85 * x), (unsigned char)(85 * y), 0, 255};

            memcpy(texels + kshade_texel_offset(&layout, 0, x, y, 0, 0), texel, sizeof texel);
        }
    view.address = address_of(texels);
    view.bytes = layout.bytes;
    return bind(0, view);
}

static struct kshade_bound make_attribute(uint32_t location, const float *pairs, size_t bytes)
{
    return bind(location, (struct kshade_view){
        .kind = KSHADE_RESOURCE_KIND_VERTEX_BUFFER,
        .format = KSHADE_VK_FORMAT_R32G32_SFLOAT,
        .stride = 2 * sizeof *pairs,
        .address = upload(pairs, bytes),
        .bytes = bytes,
    });
}

/* The render target, the viewport and blending are the driver's own commands, which go before these. */
static void draw(void)
{
    static const float corners[] = {0, 0, 1, 0, 0, 1, 1, 1}, starts[] = {-1, -1, 0, -1};
    static const struct kshade_sampler_info nearest = {0};
    static unsigned char record[SHADER_RECORD_BYTES];
    static struct shader vertex, fragment;
    static struct kshade_link_result linked = {.size = sizeof linked};
    struct kshade_uploaded stages[2];
    struct kshade_bound resources[4] = {{0}};

    stages[0] = compile(&vertex, build_vertex(record), 1 << 1);
    stages[1] = compile(&fragment, build_blit_fragment(record, "rgba"), 0);
    check(kshade_link(&vertex.result, &fragment.result, &linked), &linked.error);
    stages[1].linked = &linked;

    resources[0] = make_attribute(0, corners, sizeof corners);
    resources[1] = make_attribute(1, starts, sizeof starts);
    resources[2] = make_texture();
    check(kshade_describe_sampler(target, &nearest, &resources[3].descriptor, &error), &error);

    submit(&(struct kshade_launch_info){
        .stages = stages,
        .stage_count = COUNT(stages),
        .resources = resources,
        .resource_count = COUNT(resources),
        .work = {.topology = KSHADE_TOPOLOGY_TRIANGLE_STRIP, .count = 4, .instances = 2},
    });
}

static void fill(void)
{
    static const uint32_t pattern = 0xc0ffee, words = FILL_WORDS;
    static const uint32_t groups[3] = {(FILL_WORDS + SHADER_GROUP_SIZE - 1) / SHADER_GROUP_SIZE, 1, 1};
    static unsigned char record[SHADER_RECORD_BYTES];
    static struct shader shader;
    const struct kshade_uploaded stage = compile(&shader, build_fill(record, &pattern, 1), 0);
    const struct kshade_bound buffer = bind(0, (struct kshade_view){
        .kind = KSHADE_RESOURCE_KIND_STORAGE_BUFFER,
        .address = address_of(allocate(4 * FILL_WORDS)),
        .bytes = 4 * FILL_WORDS,
    });

    printf("buffer %" PRIx64 "\n", buffer.descriptor.view.address);
    submit(&(struct kshade_launch_info){
        .stages = &stage,
        .stage_count = 1,
        .resources = &buffer,
        .resource_count = 1,
        .push_constants = &words,
        .push_constant_bytes = sizeof words,
        .work = {.indirect = {upload(groups, sizeof groups), sizeof groups}},
    });
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint32_t target;
    } chips[] = {{"gfx1030", KSHADE_TARGET_GFX1030}, {"a618", KSHADE_TARGET_A618}, {"nva3", KSHADE_TARGET_NVA3}};
    size_t i;

    for (i = 0; i < COUNT(chips); i++)
        if (argc == 2 && strcmp(argv[1], chips[i].name) == 0)
            target = chips[i].target;
    if (target == KSHADE_TARGET_NONE) {
        fprintf(stderr, "usage: %s gfx1030|a618|nva3\n", argv[0]);
        return 2;
    }
    draw();
    fill();

    printf("memory %" PRIx64, MEMORY_ADDRESS);
    for (i = 0; i < memory_used / 4; i++)
        printf(" %" PRIx32, memory[i]);
    printf("\n");
    return 0;
}
