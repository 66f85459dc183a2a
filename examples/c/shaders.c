/* No call here is checked: kshade_compile reports the first mistake, with the number of its call. */
#include "shaders.h"

typedef struct kshade_value value;

static value with_word(struct kshade_builder *b, kshade_op op, value x, uint32_t word)
{
    return kshade_binary(b, op, x, kshade_word(b, word));
}

static value first_of(struct kshade_builder *b, kshade_system_value which)
{
    return kshade_component(b, kshade_system(b, which), 0);
}

struct kshade_source build_fill(void *record, const uint32_t *pattern, uint32_t words)
{
    struct kshade_builder builder = kshade_begin(record, SHADER_RECORD_BYTES, KSHADE_STAGE_COMPUTE), *b = &builder;
    value element = kshade_word(b, pattern[0]), index, count;
    uint32_t i;

    for (i = 1; i < words; i++)
        element = kshade_join(b, element, kshade_word(b, pattern[i]));
    kshade_workgroup_size(b, SHADER_GROUP_SIZE, 1, 1);
    index = first_of(b, KSHADE_SYSTEM_VALUE_GLOBAL_ID);
    count = kshade_get(b, kshade_push_constants(b, 1, 1));
    kshade_begin_if(b, kshade_binary(b, KSHADE_OP_ULT, index, count));
    kshade_store(b, kshade_storage_buffer(b, 0, 0, words), index, element);
    kshade_end_if(b);
    return kshade_finish(b);
}

static value reverse_bytes(struct kshade_builder *b, value words)
{
    value even = with_word(b, KSHADE_OP_SHL, with_word(b, KSHADE_OP_AND, words, 0x00ff00ff), 8);
    value odd = with_word(b, KSHADE_OP_USHR, with_word(b, KSHADE_OP_AND, words, 0xff00ff00), 8);
    value halves = kshade_binary(b, KSHADE_OP_OR, even, odd);
    value high = with_word(b, KSHADE_OP_SHL, halves, 16);

    return kshade_binary(b, KSHADE_OP_OR, high, with_word(b, KSHADE_OP_USHR, halves, 16));
}

struct kshade_source build_copy(void *record, uint32_t words, bool swap_bytes)
{
    struct kshade_builder builder = kshade_begin(record, SHADER_RECORD_BYTES, KSHADE_STAGE_COMPUTE), *b = &builder;
    value from = kshade_storage_buffer(b, 0, 0, words), to = kshade_storage_buffer(b, 0, 1, words);
    value available = kshade_size(b, from), count, step, next, index, element;

    kshade_workgroup_size(b, SHADER_GROUP_SIZE, 1, 1);
    count = kshade_binary(b, KSHADE_OP_UMIN, available, kshade_size(b, to));
    step = with_word(b, KSHADE_OP_IMUL, first_of(b, KSHADE_SYSTEM_VALUE_GROUP_COUNT), SHADER_GROUP_SIZE);
    next = kshade_variable(b, first_of(b, KSHADE_SYSTEM_VALUE_GLOBAL_ID));

    kshade_begin_loop(b);
    index = kshade_get(b, next);
    kshade_break_if(b, kshade_binary(b, KSHADE_OP_UGE, index, count));
    element = kshade_load(b, from, index);
    kshade_store(b, to, index, swap_bytes ? reverse_bytes(b, element) : element);
    kshade_set(b, next, kshade_binary(b, KSHADE_OP_IADD, index, step));
    kshade_end_loop(b);
    return kshade_finish(b);
}

struct kshade_source build_blit_vertex(void *record, bool flip)
{
    struct kshade_builder builder = kshade_begin(record, SHADER_RECORD_BYTES, KSHADE_STAGE_VERTEX), *b = &builder;
    value zero = kshade_ratio(b, 0, 1), one = kshade_ratio(b, 1, 1), two = kshade_ratio(b, 2, 1);
    value vertex = kshade_system(b, KSHADE_SYSTEM_VALUE_VERTEX_INDEX);
    value rectangle = kshade_get(b, kshade_push_constants(b, 4, 1));
    value origin = kshade_slice(b, rectangle, 0, 2), extent = kshade_slice(b, rectangle, 2, 2);
    /* The corners (0, 0), (2, 0) and (0, 2), in units of the target, which their triangle covers. */
    value bits = kshade_join(b, with_word(b, KSHADE_OP_SHL, vertex, 1), vertex);
    value corner = kshade_unary(b, KSHADE_OP_UINT_TO_FLOAT, with_word(b, KSHADE_OP_AND, bits, 2));
    value position = kshade_binary(b, KSHADE_OP_FSUB, kshade_binary(b, KSHADE_OP_FMUL, corner, two), one);

    kshade_output(b, KSHADE_SLOT_POSITION, kshade_join(b, position, kshade_join(b, zero, one)));
    if (flip) {
        value y = kshade_binary(b, KSHADE_OP_FSUB, one, kshade_component(b, corner, 1));

        corner = kshade_join(b, kshade_component(b, corner, 0), y);
    }
    kshade_output(b, KSHADE_SLOT_GENERIC, kshade_ternary(b, KSHADE_OP_FMAD, corner, extent, origin));
    return kshade_finish(b);
}

struct kshade_source build_blit_fragment(void *record, const char swizzle[4])
{
    struct kshade_builder builder = kshade_begin(record, SHADER_RECORD_BYTES, KSHADE_STAGE_FRAGMENT), *b = &builder;
    value texture = kshade_texture(b, 0, 0, KSHADE_SHAPE_IMAGE2D, false), sampler = kshade_sampler(b, 0, 0);
    value where = kshade_input(b, KSHADE_SLOT_GENERIC, 2, KSHADE_INTERPOLATION_LINEAR);
    value texel = kshade_sample(b, texture, sampler, where), channels[4];
    uint32_t i, from;

    for (i = 0; i < 4; i++) {
        /* An unknown letter asks for a fifth component, which is an error. */
        for (from = 0; from < 4 && "rgba"[from] != swizzle[i]; from++)
            continue;
        if (swizzle[i] == '0' || swizzle[i] == '1')
            channels[i] = kshade_ratio(b, swizzle[i] - '0', 1);
        else
            channels[i] = kshade_component(b, texel, from);
    }
    kshade_output(b, KSHADE_SLOT_COLOR_TARGET, kshade_vec4(b, channels[0], channels[1], channels[2], channels[3]));
    return kshade_finish(b);
}

/* The byte at `address` of a buffer of words, as the float (byte - bias) / range. */
static value load_level(struct kshade_builder *b, value buffer, value address, int32_t bias, int32_t range)
{
    value word = kshade_load(b, buffer, with_word(b, KSHADE_OP_USHR, address, 2));
    /* Bit offsets are taken modulo 32. */
    value offset = with_word(b, KSHADE_OP_SHL, address, 3);
    value byte = kshade_ternary(b, KSHADE_OP_UBIT_FIELD, word, offset, kshade_word(b, 8));
    value level = kshade_unary(b, KSHADE_OP_UINT_TO_FLOAT, byte), scale = kshade_ratio(b, 1, range);

    return kshade_ternary(b, KSHADE_OP_FMAD, level, scale, kshade_ratio(b, -bias, range));
}

static value add_scaled(struct kshade_builder *b, value sum, value x, int32_t numerator, int32_t denominator)
{
    return kshade_ternary(b, KSHADE_OP_FMAD, x, kshade_ratio(b, numerator, denominator), sum);
}

struct kshade_source build_nv12_to_rgba(void *record, const struct nv12_layout *frame)
{
    /* The shares of red, green and blue in luma, in ten-thousandths. */
    const int32_t whole = 10000, kr = frame->bt709 ? 2126 : 2990, kb = frame->bt709 ? 722 : 1140, kg = whole - kr - kb;
    const int32_t chroma_range = frame->full_range ? 255 : 224;
    struct kshade_builder builder = kshade_begin(record, SHADER_RECORD_BYTES, KSHADE_STAGE_COMPUTE), *b = &builder;
    value planes = kshade_storage_buffer(b, 0, 0, 1);
    value image = kshade_storage_image(b, 0, 1, KSHADE_SHAPE_IMAGE2D, false);
    value pixel, x, y, address, luma, cb, cr, red, green, blue;

    kshade_workgroup_size(b, SHADER_TILE_SIZE, SHADER_TILE_SIZE, 1);
    pixel = kshade_slice(b, kshade_system(b, KSHADE_SYSTEM_VALUE_GLOBAL_ID), 0, 2);
    x = kshade_component(b, pixel, 0);
    y = kshade_component(b, pixel, 1);
    kshade_return_if(b, with_word(b, KSHADE_OP_UGE, x, frame->width));
    kshade_return_if(b, with_word(b, KSHADE_OP_UGE, y, frame->height));

    address = kshade_binary(b, KSHADE_OP_IADD, with_word(b, KSHADE_OP_IMUL, y, frame->pitch), x);
    luma = frame->full_range ? load_level(b, planes, address, 0, 255) : load_level(b, planes, address, 16, 219);
    /* Four pixels share one pair of chroma bytes. */
    address = with_word(b, KSHADE_OP_IMUL, with_word(b, KSHADE_OP_USHR, y, 1), frame->pitch);
    address = kshade_binary(b, KSHADE_OP_IADD, address, with_word(b, KSHADE_OP_AND, x, ~1u));
    cb = load_level(b, planes, with_word(b, KSHADE_OP_IADD, address, frame->chroma_offset), 128, chroma_range);
    cr = load_level(b, planes, with_word(b, KSHADE_OP_IADD, address, frame->chroma_offset + 1), 128, chroma_range);

    red = add_scaled(b, luma, cr, 2 * (whole - kr), whole);
    green = add_scaled(b, luma, cr, -2 * kr * (whole - kr), kg * whole);
    green = add_scaled(b, green, cb, -2 * kb * (whole - kb), kg * whole);
    blue = add_scaled(b, luma, cb, 2 * (whole - kb), whole);
    kshade_store(b, image, pixel,
                 kshade_unary(b, KSHADE_OP_SATURATE, kshade_vec4(b, red, green, blue, kshade_ratio(b, 1, 1))));
    return kshade_finish(b);
}
