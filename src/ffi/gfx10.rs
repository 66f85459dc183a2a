//! The GFX10 descriptor helpers, for C.

use crate::back::gfx10;

/// A GFX10 buffer descriptor.
#[repr(C)]
pub struct Gfx10Descriptor {
    pub words: [u32; 4],
}

/// A buffer of `bytes` bytes. Loads beyond it give zero, and stores are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_gfx10_raw_buffer_descriptor(address: u64, bytes: u32) -> Gfx10Descriptor {
    Gfx10Descriptor { words: gfx10::raw_buffer_descriptor(address, bytes) }
}

/// Whether the hardware can fetch whole elements of `format` that start at `address`, `stride` bytes apart. If it cannot
/// for some attribute, compile with `KSHADE_STATE_FLAG_UNALIGNED_ATTRIBUTES`.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_gfx10_can_fetch_whole(address: u64, stride: u32, format: u32) -> bool {
    gfx10::can_fetch_whole(address, stride, format)
}

/// A vertex or texel buffer: `elements` elements, `stride` bytes apart, in a hardware `format` of `components`
/// components. Unless `kshade_gfx10_can_fetch_whole` holds, the descriptor is all zeros, which is an empty buffer.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_gfx10_formatted_buffer_descriptor(
    address: u64,
    stride: u32,
    elements: u32,
    format: u32,
    components: u32,
) -> Gfx10Descriptor {
    Gfx10Descriptor { words: gfx10::formatted_buffer_descriptor(address, stride, elements, format, components) }
}

/// Descriptor `component`, from 0 to 3, of an attribute under `KSHADE_STATE_FLAG_UNALIGNED_ATTRIBUTES`. The other
/// arguments are those of `kshade_gfx10_formatted_buffer_descriptor`, but only each channel need be aligned.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_gfx10_attribute_component_descriptor(
    address: u64,
    stride: u32,
    elements: u32,
    format: u32,
    components: u32,
    component: u32,
) -> Gfx10Descriptor {
    let words = gfx10::attribute_component_descriptor(address, stride, elements, format, components, component);
    Gfx10Descriptor { words }
}

/// What `KSHADE_SUPPLY_KIND_EMITTING_RING` asks for. `invocation_bytes` is the summary's `emitted_vertices` times its
/// `emitted_vertex_bytes`.
#[unsafe(no_mangle)]
pub extern "C" fn kshade_gfx10_emitting_ring_descriptor(address: u64, invocation_bytes: u32) -> Gfx10Descriptor {
    Gfx10Descriptor { words: gfx10::emitting_ring_descriptor(address, invocation_bytes) }
}
