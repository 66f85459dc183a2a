/*
 * Compiles a shader for a Navi 10, and prints what a driver must upload, program and supply.
 *
 *     cargo rustc --lib --crate-type staticlib --profile embed --no-default-features --features rt,spirv,gfx10
 *     cc -Iinclude examples/c/compile.c target/embed/libkshade.a -o compile
 *     ./compile examples/shaders/mandelbrot.frag.spv
 */
#include <inttypes.h>
#include <stdio.h>

#include "kshade.h"

/* All the memory that the compiler will see. A driver would allocate these for each call. */
static unsigned char source[1 << 20], arena[256 << 10];
static uint32_t output[16 << 10];
static struct kshade_result result;

/* A driver would reschedule here, and return 1 if its process is being killed. */
static int count_polls(void *polls)
{
    ++*(unsigned *)polls;
    return 0;
}

static void print_launch(const struct kshade_compiled *shader)
{
    /* Suppose that each buffer is 4096 bytes long, and that they lie one after another from here. */
    uint64_t address = 0x100000;
    uint32_t i;

    for (i = 0; i < shader->summary.upload_bytes / 4; i++)
        printf("upload %08" PRIx32 "\n", output[i]);
    for (i = 0; i < shader->registers.count; i++) {
        const struct kshade_register_write *write = &shader->registers.items[i];

        printf("register %05" PRIx32 " = %08" PRIx32 ", mask %08" PRIx32 "\n", write->offset, write->value, write->mask);
    }
    for (i = 0; i < shader->supplies.count; i++) {
        const struct kshade_supply *supply = &shader->supplies.items[i];

        printf("supply kind %" PRIu32 ": %" PRIu32 " words at %05" PRIx32 "\n", supply->kind, supply->words,
               supply->offset);
    }
    for (i = 0; i < shader->resources.count; i++) {
        const struct kshade_binding *binding = &shader->resources.items[i].binding;

        printf("resource %" PRIu32 ".%" PRIu32 " at byte %" PRIu32 " of table %" PRIu32, binding->set,
               binding->binding, binding->offset, binding->table);
        if (binding->kind == KSHADE_RESOURCE_KIND_UNIFORM_BUFFER ||
            binding->kind == KSHADE_RESOURCE_KIND_STORAGE_BUFFER) {
            struct kshade_gfx10_descriptor buffer = kshade_gfx10_raw_buffer_descriptor(address, 4096);

            printf(": %08" PRIx32 " %08" PRIx32 " %08" PRIx32 " %08" PRIx32, buffer.words[0], buffer.words[1],
                   buffer.words[2], buffer.words[3]);
            address += 4096;
        }
        printf("\n");
    }
}

int main(int argc, char **argv)
{
    struct kshade_request request = {0};
    unsigned polls = 0;
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;

    if (!file) {
        fprintf(stderr, "usage: %s SHADER, a file that can be read\n", argv[0]);
        return 2;
    }
    request.size = sizeof request;
    request.target = KSHADE_TARGET_GFX1010;
    request.source.bytes = source;
    request.source.length = fread(source, 1, sizeof source, file);
    request.grants.scratch_bytes = 1024;
    request.poll = count_polls;
    request.poll_data = &polls;
    if (!feof(file)) {
        fprintf(stderr, "%s: cannot read it all\n", argv[1]);
        return 2;
    }
    fclose(file);

    result.size = sizeof result;
    if (kshade_compile(&request, arena, sizeof arena, output, sizeof output, &result) != KSHADE_OK) {
        fprintf(stderr, "%s: word %" PRIu32 ": %s\n", argv[1], result.error.position.word, result.error.cause);
        return 1;
    }
    printf("%" PRIu32 " instructions, from %" PRIu32 " bytes of arena and %u polls\n",
           result.compiled.statistics.instructions, result.compiled.statistics.arena_bytes, polls);
    print_launch(&result.compiled);
    return 0;
}
