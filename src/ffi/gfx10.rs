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

/// A vertex or texel buffer: `elements` elements, `stride` bytes apart, in a hardware `format` of `components`
/// components.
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
