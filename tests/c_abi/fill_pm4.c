/*
 * Fills a buffer on a Navi 10: generates the shader, compiles it, and builds the whole command stream. It prints the
 * words to upload and the words to submit, in an indirect buffer on a graphics or a compute ring.
 *
 *     cargo rustc --lib --crate-type staticlib --profile embed --no-default-features --features rt,builder,gfx10
 *     cc -Iinclude -Iexamples/c tests/c_abi/fill_pm4.c examples/c/shaders.c target/embed/libkshade.a -o fill_pm4
 *     ./fill_pm4 0x100000 0x200000 1000 0xdeadbeef
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "shaders.h"

enum { DISPATCH_DIRECT = 0x15, EVENT_WRITE = 0x46, ACQUIRE_MEM = 0x58, SET_SH_REG = 0x76 };
/* In a packet's header: it is for the compute pipeline. */
#define SHADER_TYPE_COMPUTE (1u << 1)
/* The event that waits for all compute waves, with its index. */
#define CS_PARTIAL_FLUSH (7u | 4u << 8)

/* GCR_CNTL: the instruction, metadata, scalar, vector, L1 and L2 caches. */
#define GLI_INV (1u << 0)
#define GLM_WB (1u << 4)
#define GLM_INV (1u << 5)
#define GLK_INV (1u << 7)
#define GLV_INV (1u << 8)
#define GL1_INV (1u << 9)
#define GL2_INV (1u << 14)
#define GL2_WB (1u << 15)

#define SH_REGISTERS 0xb000
#define COMPUTE_START_X 0xb810
#define COMPUTE_DESTINATION_EN_SE0 0xb858
#define COMPUTE_DESTINATION_EN_SE2 0xb864
#define COMPUTE_USER_ACCUM_0 0xb890

struct fill {
    /* The code's address is a multiple of 256. */
    uint64_t code_address, buffer_address;
    uint32_t words, pattern;
};

/* It counts what does not fit, so one check at the end is enough. */
struct stream {
    uint32_t words[128], length;
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void emit(struct stream *s, const uint32_t *words, uint32_t count)
{
    for (; count > 0; count--, words++, s->length++)
        if (s->length < COUNT(s->words))
            s->words[s->length] = *words;
}

/* The header of a type 3 packet. */
static uint32_t header(uint32_t opcode, uint32_t words_after)
{
    return 3u << 30 | (words_after - 1) << 16 | opcode << 8;
}

static void set_registers(struct stream *s, uint32_t offset, const uint32_t *values, uint32_t count)
{
    const uint32_t start[] = {header(SET_SH_REG, 1 + count), (offset - SH_REGISTERS) / 4};

    emit(s, start, COUNT(start));
    emit(s, values, count);
}

/* Acts on the caches for all of memory, and waits until that is done. */
static void flush_caches(struct stream *s, uint32_t gcr_cntl)
{
    const uint32_t packet[] = {header(ACQUIRE_MEM, 7), 0, 0xffffffff, 0xffffff, 0, 0, 10, gcr_cntl};

    emit(s, packet, COUNT(packet));
}

/* What no shader decides, and another job may have changed: the grid starts at zero and may use every compute unit. */
static void set_defaults(struct stream *s)
{
    static const uint32_t zeros[4] = {0}, every_unit[2] = {0xffffffff, 0xffffffff};

    set_registers(s, COMPUTE_START_X, zeros, 3);
    set_registers(s, COMPUTE_DESTINATION_EN_SE0, every_unit, 2);
    set_registers(s, COMPUTE_DESTINATION_EN_SE2, every_unit, 2);
    set_registers(s, COMPUTE_USER_ACCUM_0, zeros, 4);
}

/* Returns false if the shader asks for something that a fill does not have. */
static bool supply(struct stream *s, const struct kshade_supply *wanted, const struct fill *fill)
{
    const uint32_t code[] = {(uint32_t)(fill->code_address >> 8), (uint32_t)(fill->code_address >> 40)};
    const struct kshade_gfx10_descriptor buffer =
        kshade_gfx10_raw_buffer_descriptor(fill->buffer_address, fill->words * 4);

    if (wanted->kind == KSHADE_SUPPLY_KIND_CODE_ADDRESS)
        set_registers(s, wanted->offset, code, COUNT(code));
    else if (wanted->kind == KSHADE_SUPPLY_KIND_DESCRIPTOR)
        set_registers(s, wanted->offset, buffer.words, COUNT(buffer.words));
    else if (wanted->kind == KSHADE_SUPPLY_KIND_PUSH_CONSTANTS)
        set_registers(s, wanted->offset, &fill->words, 1);
    else
        return false;
    return true;
}

static bool build_stream(struct stream *s, const struct kshade_compiled *shader, const struct fill *fill)
{
    const uint32_t wait[] = {header(EVENT_WRITE, 1), CS_PARTIAL_FLUSH};
    const uint32_t groups = (fill->words + SHADER_GROUP_SIZE - 1) / SHADER_GROUP_SIZE;
    uint32_t dispatch[] = {header(DISPATCH_DIRECT, 4) | SHADER_TYPE_COMPUTE, groups, 1, 1, 0}, i;

    /* The code is new, so no cache may keep what was at its address. */
    flush_caches(s, GLI_INV | GLK_INV | GLV_INV | GL1_INV | GL2_INV | GL2_WB | GLM_INV | GLM_WB);
    set_defaults(s);
    /* This driver wants no bit of its own outside a mask. */
    for (i = 0; i < shader->registers.count; i++) {
        const struct kshade_register_write *write = &shader->registers.items[i];

        if (write->space == KSHADE_REGISTER_SPACE_DISPATCH)
            dispatch[4] |= write->value;
        else
            set_registers(s, write->offset, &write->value, 1);
    }
    for (i = 0; i < shader->supplies.count; i++)
        if (!supply(s, &shader->supplies.items[i], fill))
            return false;
    emit(s, dispatch, COUNT(dispatch));
    /* The stores stop in L2. Once the waves have ended, send them on to memory. */
    emit(s, wait, COUNT(wait));
    flush_caches(s, GL2_WB | GLM_WB | GLM_INV);
    return s->length <= COUNT(s->words);
}

int main(int argc, char **argv)
{
    /* A driver would allocate these. */
    static unsigned char record[SHADER_RECORD_BYTES], arena[16 << 10];
    static uint32_t output[256];
    static struct kshade_result result;
    static struct stream stream;
    /* With the descriptor in user registers, the code is all that has to be uploaded. */
    static const struct kshade_binding buffer = {
        .kind = KSHADE_RESOURCE_KIND_STORAGE_BUFFER,
        .place = KSHADE_PLACE_USER_REGISTERS,
    };
    struct kshade_request request = {0};
    struct fill fill;
    uint32_t i;

    if (argc != 5) {
        fprintf(stderr, "usage: %s CODE_ADDRESS BUFFER_ADDRESS WORDS PATTERN\n", argv[0]);
        return 2;
    }
    fill.code_address = strtoull(argv[1], NULL, 0);
    fill.buffer_address = strtoull(argv[2], NULL, 0);
    fill.words = strtoul(argv[3], NULL, 0);
    fill.pattern = strtoul(argv[4], NULL, 0);
    if (fill.code_address % 256 != 0 || fill.buffer_address % 4 != 0 || fill.words > 1u << 29) {
        fprintf(stderr, "the code must be aligned to 256 bytes, and the buffer to 4 and at most 2 GiB long\n");
        return 2;
    }

    request.size = sizeof request;
    request.target = KSHADE_TARGET_GFX1010;
    request.source = build_fill(record, &fill.pattern, 1);
    request.bindings = &buffer;
    request.binding_count = 1;
    result.size = sizeof result;
    if (kshade_compile(&request, arena, sizeof arena, output, sizeof output, &result) != KSHADE_OK) {
        fprintf(stderr, "call %" PRIu32 ": %s\n", result.error.position.line, result.error.cause);
        return 1;
    }
    if (!build_stream(&stream, &result.compiled, &fill)) {
        fprintf(stderr, "the shader needs more than this driver provides\n");
        return 1;
    }

    for (i = 0; i < result.compiled.summary.upload_bytes / 4; i++)
        printf("%s %08" PRIx32 "\n", i < result.compiled.summary.code_bytes / 4 ? "code" : "padding", output[i]);
    for (i = 0; i < stream.length; i++)
        printf("pm4 %08" PRIx32 "\n", stream.words[i]);
    return 0;
}
