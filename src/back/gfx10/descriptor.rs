//! Buffer descriptors, as drivers need them to launch a shader.

const ADDRESS_HIGH_MASK: u32 = 0xffff;
const STRIDE_SHIFT: u32 = 16;
const STRIDE_MASK: u32 = 0x3fff;
const FORMAT_SHIFT: u32 = 12;
const FORMAT_MASK: u32 = 0x7f;
const RESOURCE_LEVEL: u32 = 1 << 24;
/// `OOB_SELECT`: the range check compares the index, or the byte offset, with `NUM_RECORDS`.
const CHECK_INDEX: u32 = 1 << 28;
const CHECK_BYTES: u32 = 3 << 28;

/// `BUF_FMT_32_FLOAT`; the other formats are in AMD's RDNA manual.
pub const FORMAT_32_FLOAT: u32 = 22;
/// `BUF_FMT_32_32_32_32_FLOAT`.
pub const FORMAT_32X4_FLOAT: u32 = 77;

/// `DST_SEL_X` to `DST_SEL_W` for a format with that many components: the missing ones read as (0, 0, 0, 1).
fn component_selects(components: u32) -> u32 {
    const ONE: u32 = 1;
    const FIRST_COMPONENT: u32 = 4;
    let select = |index: u32| match index {
        _ if index < components => FIRST_COMPONENT + index,
        3 => ONE,
        _ => 0,
    };
    (0..4).fold(0, |selects, index| selects | select(index) << (3 * index))
}

/// A buffer of `bytes` bytes. Loads beyond it give zero, and stores are dropped.
pub fn raw_buffer_descriptor(address: u64, bytes: u32) -> [u32; 4] {
    let control = component_selects(4) | FORMAT_32_FLOAT << FORMAT_SHIFT | RESOURCE_LEVEL | CHECK_BYTES;
    [address as u32, (address >> 32) as u32 & ADDRESS_HIGH_MASK, bytes, control]
}

/// `elements` elements, `stride` bytes apart, in a hardware `format` of `components` components.
pub fn formatted_buffer_descriptor(address: u64, stride: u32, elements: u32, format: u32, components: u32) -> [u32; 4] {
    let [low, high, ..] = raw_buffer_descriptor(address, 0);
    let control = component_selects(components) | (format & FORMAT_MASK) << FORMAT_SHIFT | RESOURCE_LEVEL;
    // With no stride every index names the one element, so the check must be on bytes.
    let (records, check) = if stride == 0 { (elements.min(1) * 16, CHECK_BYTES) } else { (elements, CHECK_INDEX) };
    [low, high | (stride & STRIDE_MASK) << STRIDE_SHIFT, records, control | check]
}
