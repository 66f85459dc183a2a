//! The state that no shader changes. Its values are Mesa's, but where Vulkan's rules differ from OpenGL's.

use super::channel::{COMPUTE, Channel, GRAPHICS, MEMORY_HANDLE, any, compute, graphics};
use crate::api::Target;

const STRIPED_REGISTERS: u32 = 2;
/// For `l[]` and then for the stack: there is memory for 32 warps a multiprocessor, and all of them may run.
const ALL_WARPS: [u32; 4] = [7, 1, 7, 1];
const ALWAYS: u32 = 1;
const SMOOTH: u32 = 0x1d01;
/// A shader of a draw is ended after some 2^26 clocks.
const WATCHDOG_CLOCKS_LOG2: u32 = 0x18;

static GRAPHICS_STATE: [(u32, u32); 14] = {
    use graphics::*;
    [
        (COND_MODE, ALWAYS),
        (REG_MODE, STRIPED_REGISTERS),
        // 32 lanes a warp, in each stage.
        (LANES, 0xf),
        (WATCHDOG_TIMER, WATCHDOG_CLOCKS_LOG2),
        (UNK0FDC, 1),
        (UNK19C0, 1),
        // Zero times infinity is NaN, and a derivative outside a fragment shader is zero.
        (ISA_FLAGS, 0),
        // A sampler's slot is apart from its texture's.
        (LINKED_TSC, 0),
        (EDGEFLAG, 1),
        (PROVOKING_VERTEX_LAST, 0),
        (PIXEL_CENTER_INTEGER, 0),
        // Results and varyings pass unchanged.
        (SHADE_MODEL, SMOOTH),
        (FRAG_COLOR_CLAMP_EN, 0),
        (VERTEX_TWO_SIDE_ENABLE, 0),
    ]
};

static COMPUTE_STATE: [(u32, u32); 9] = {
    use compute::*;
    [
        (DMA_GLOBAL, MEMORY_HANDLE),
        (UNK02A0, 1),
        (UNK0290, 1),
        (LANES32_ENABLE, 1),
        (REG_MODE, STRIPED_REGISTERS),
        (UNK0384, WHOLE_GRID.mask()),
        (GRIDID, 1),
        (ISA_FLAGS, 0),
        (LINKED_TSC, 0),
    ]
};

/// Sets both classes up, since a later launch that omits this may use either.
pub fn write(channel: &mut Channel, target: Target) {
    let draws = &mut channel.on(&GRAPHICS);
    draws.write(any::OBJECT, GRAPHICS.handle);
    draws.write_all(graphics::DMA_QUERY, &[MEMORY_HANDLE; graphics::DMA_OBJECTS]);
    GRAPHICS_STATE.iter().for_each(|&(method, value)| draws.write(method, value));
    draws.write_all(graphics::LOCAL_WARPS_LOG_ALLOC, &ALL_WARPS);
    // The result map has 64 entries, and the bitmap room for 128.
    draws.write_all(graphics::NOPERSPECTIVE_BITMAP + 8, &[0, 0]);
    if target != Target::Nv50 {
        draws.write(graphics::TEX_MISC, graphics::SEAMLESS_CUBE_MAP.mask());
    }

    let dispatches = &mut channel.on(&COMPUTE);
    dispatches.write(any::OBJECT, COMPUTE.handle);
    dispatches.write_all(compute::DMA_LOCAL, &[MEMORY_HANDLE; compute::DMA_OBJECTS]);
    COMPUTE_STATE.iter().for_each(|&(method, value)| dispatches.write(method, value));
    dispatches.write_all(compute::LOCAL_WARPS_LOG_ALLOC, &ALL_WARPS);
    if target != Target::Nv50 {
        dispatches.write(compute::TEX_MISC, compute::SEAMLESS_CUBE_MAP.mask());
    }
}
