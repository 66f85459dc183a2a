/* Times the calls beside a compile: reflection, a cache hit, a link and a launch's stream. `benches/calls.py` builds and runs this.
 * Usage: calls TARGET SHADER...
 * A fragment shader and the vertex shader after it make a draw. Prints a row of TSV for each call that succeeds. */
#include "linked.h"

/* A call is far shorter than the clock's own cost, so so many are timed at once. */
enum { BATCH = 64, MOST_BOUND = 1024, STREAM_WORDS = 1 << 14 };
/* No memory is behind these. */
#define ADDRESS UINT64_C(0x10000000)
#define BUFFER_BYTES 65536

#define TIME(name, path, times, call) \
    do { \
        int64_t best = INT64_MAX; \
        for (int run = 0; run < TIMED_RUNS && (call) == KSHADE_OK; run++) { \
            int64_t start = cpu_nanoseconds(); \
            for (int turn = 0; turn < (times); turn++) (void)(call); \
            int64_t spent = cpu_nanoseconds() - start; \
            if (spent < best) best = spent; \
        } \
        if (best != INT64_MAX) printf("%s\t%s\t%.3f\n", name, path, best / 1000.0 / (times)); \
    } while (0)

struct shader {
    struct kshade_result result;
    unsigned char output[1 << 20];
};

static unsigned char source[16 << 20], arena[64 << 20], cache_memory[4 << 20];
static uint32_t target;
static struct kshade_bound bound[MOST_BOUND];
static size_t bound_count;

static void bind(uint32_t stage, struct kshade_binding binding)
{
    static const struct kshade_sampler_info sampler;
    struct kshade_view view = { .kind = binding.kind, .address = ADDRESS, .bytes = BUFFER_BYTES };

    switch (binding.kind) {
    case KSHADE_RESOURCE_KIND_TEXTURE:
    case KSHADE_RESOURCE_KIND_STORAGE_IMAGE:
        view.view_type = KSHADE_VIEW_TYPE_PLANE;
        view.size[0] = view.size[1] = 64;
        /* fall through */
    case KSHADE_RESOURCE_KIND_UNIFORM_TEXEL_BUFFER:
    case KSHADE_RESOURCE_KIND_STORAGE_TEXEL_BUFFER:
        view.format = KSHADE_VK_FORMAT_R8G8B8A8_UNORM;
        break;
    case KSHADE_RESOURCE_KIND_VERTEX_BUFFER:
        view.format = KSHADE_VK_FORMAT_R32G32B32A32_SFLOAT;
        view.stride = 16;
    }
    for (uint32_t element = 0; element < (binding.count ? binding.count : 1) && bound_count < MOST_BOUND; element++) {
        struct kshade_bound *next = &bound[bound_count++];

        *next = (struct kshade_bound){ .set = binding.set, .binding = binding.binding, .element = element, .stage = stage };
        if (binding.kind == KSHADE_RESOURCE_KIND_SAMPLER)
            kshade_describe_sampler(target, &sampler, &next->descriptor, NULL);
        else
            kshade_describe(target, &view, &next->descriptor, NULL);
    }
}

static struct kshade_uploaded upload(const struct shader *shader)
{
    const struct kshade_compiled *compiled = &shader->result.compiled;
    const uint32_t stage = compiled->summary.stage;

    for (uint32_t i = 0; stage == KSHADE_STAGE_VERTEX && i < compiled->inputs.count; i++)
        bind(stage, (struct kshade_binding){ .kind = KSHADE_RESOURCE_KIND_VERTEX_BUFFER, .binding = compiled->inputs.items[i].slot });
    for (uint32_t i = 0; i < compiled->resources.count; i++)
        if (compiled->resources.items[i].binding.kind < KSHADE_RESOURCE_KIND_VERTEX_BUFFER)
            bind(stage, compiled->resources.items[i].binding);
    return (struct kshade_uploaded){ .address = ADDRESS, .result = &shader->result, .output = shader->output, .output_bytes = sizeof shader->output };
}

/* With every step, which is the longest stream. */
static void time_launch(const char *name, const char *path, const struct kshade_uploaded *stages, size_t stage_count)
{
    static uint32_t commands[STREAM_WORDS], data[STREAM_WORDS], push_constants[64];
    struct kshade_launch_result result = { .size = sizeof result };
    const struct kshade_launch_info launch = {
        .size = sizeof launch,
        .stages = stages, .stage_count = stage_count,
        .resources = bound, .resource_count = bound_count,
        .push_constants = push_constants, .push_constant_bytes = sizeof push_constants,
        .commands = commands, .command_words = STREAM_WORDS,
        .data = data, .data_words = STREAM_WORDS, .data_address = ADDRESS,
        .work = {
            .workspace = { ADDRESS, 1 << 30 },
            .groups = { 100, 1, 1 },
            .topology = KSHADE_TOPOLOGY_TRIANGLE_LIST, .count = 300, .instances = 1,
        },
    };

    TIME(name, path, BATCH, kshade_launch(&launch, &result));
    bound_count = 0;
}

int main(int argc, char **argv)
{
    static struct shader shaders[2] = { { .result.size = sizeof(struct kshade_result) }, { .result.size = sizeof(struct kshade_result) } };
    static struct kshade_reflect_result found = { .size = sizeof found };
    static struct kshade_link_result linked = { .size = sizeof linked };
    struct kshade_cache *cache = kshade_cache_create(cache_memory, sizeof cache_memory);

    if (argc < 3) errx(2, "usage: calls TARGET SHADER...");
    target = target_named(argv[1]);
    struct kshade_request request = { .size = sizeof request, .target = target, .source.bytes = source, .grants.scratch_bytes = UINT32_MAX };

    puts("call\tshader\tcpu_us");
    for (int index = 2; index < argc; index++) {
        struct shader *own = &shaders[index % 2], *before = &shaders[1 - index % 2];
        const char *path = argv[index];

        request.source.length = read_source(path, source, sizeof source);
        TIME("reflect", path, 4, kshade_reflect(&request, arena, sizeof arena, &found));
        TIME("compile", path, 1, kshade_compile(&request, arena, sizeof arena, own->output, sizeof own->output, &own->result));
        TIME("cache hit", path, BATCH, kshade_compile_cached(cache, &request, arena, sizeof arena, own->output, sizeof own->output, &own->result));
        if (own->result.compiled.summary.stage == KSHADE_STAGE_COMPUTE) {
            const struct kshade_uploaded stage = upload(own);

            time_launch("dispatch", path, &stage, 1);
        } else if (kshade_link(&own->result, &before->result, &linked) == KSHADE_OK) {
            struct kshade_uploaded stages[2];

            TIME("link", path, BATCH, kshade_link(&own->result, &before->result, &linked));
            stages[0] = upload(own);
            stages[1] = upload(before);
            stages[1].linked = &linked;
            time_launch("draw", path, stages, 2);
        }
    }
    return 0;
}
