//! Buffer descriptors, as drivers need them to launch a shader.
//!
//! A formatted access can hang the chip unless its address is a multiple of the element's size, or of four bytes if that
//! is less. Formats and addresses are in the descriptors, so it is here that such an access is ruled out.

const ADDRESS_HIGH_MASK: u32 = 0xffff;
const STRIDE_SHIFT: u32 = 16;
const STRIDE_MASK: u32 = 0x3fff;
const FORMAT_SHIFT: u32 = 12;
const RESOURCE_LEVEL: u32 = 1 << 24;
/// `OOB_SELECT`: the range check compares the index, or the byte offset, with `NUM_RECORDS`.
const CHECK_INDEX: u32 = 1 << 28;
const CHECK_BYTES: u32 = 3 << 28;

/// `BUF_FMT_32_FLOAT`; the other formats are in AMD's RDNA manual.
pub const FORMAT_32_FLOAT: u32 = 22;
/// `BUF_FMT_32_32_32_32_FLOAT`.
pub const FORMAT_32X4_FLOAT: u32 = 77;

/// Every load gives zero, and every store is dropped.
const EMPTY: [u32; 4] = [0; 4];

/// Formats that differ only in how their bits are read as numbers. They are numbered together.
#[derive(Clone, Copy)]
struct Layout {
    last_format: u8,
    bytes: u8,
    /// The layout of one channel, if there are several and they are not bit fields.
    channel: Option<&'static Layout>,
}

const fn whole(last_format: u8, bytes: u8) -> Layout {
    Layout { last_format, bytes, channel: None }
}

const fn vector(last_format: u8, channels: u8, channel: &'static Layout) -> Layout {
    Layout { last_format, bytes: channels * channel.bytes, channel: Some(channel) }
}

const BYTE: Layout = whole(6, 1);
const HALF: Layout = whole(13, 2);
const WORD: Layout = whole(22, 4);

/// In the order of their formats, from 1.
const LAYOUTS: [Layout; 14] = [
    BYTE,
    HALF,
    vector(19, 2, &BYTE),
    WORD,
    vector(29, 2, &HALF),
    whole(36, 4),
    whole(43, 4),
    whole(49, 4),
    whole(55, 4),
    vector(61, 4, &BYTE),
    vector(64, 2, &WORD),
    vector(71, 4, &HALF),
    vector(74, 3, &WORD),
    vector(77, 4, &WORD),
];

impl Layout {
    fn of(format: u32) -> Option<&'static Self> {
        LAYOUTS.iter().find(|layout| (1..=layout.last_format.into()).contains(&format))
    }
}

/// The `DST_SEL` that gives component `index` of a format with `components`. The missing ones read as (0, 0, 0, 1).
fn select(index: u32, components: u32) -> u32 {
    const ONE: u32 = 1;
    const FIRST_COMPONENT: u32 = 4;
    match index {
        0..4 if index < components => FIRST_COMPONENT + index,
        3 => ONE,
        _ => 0,
    }
}

/// `DST_SEL_X` to `DST_SEL_W`.
fn component_selects(components: u32) -> u32 {
    (0..4).fold(0, |selects, index| selects | select(index, components) << (3 * index))
}

/// A buffer of `bytes` bytes. Loads beyond it give zero, and stores are dropped.
pub fn raw_buffer_descriptor(address: u64, bytes: u32) -> [u32; 4] {
    let control = component_selects(4) | FORMAT_32_FLOAT << FORMAT_SHIFT | RESOURCE_LEVEL | CHECK_BYTES;
    [address as u32, (address >> 32) as u32 & ADDRESS_HIGH_MASK, bytes, control]
}

/// Whether the hardware can fetch whole elements of `format` that start at `address`, `stride` bytes apart.
pub fn can_fetch_whole(address: u64, stride: u32, format: u32) -> bool {
    let is_aligned = |layout: &Layout| (address as u32 | stride) & (u32::from(layout.bytes).min(4) - 1) == 0;
    stride <= STRIDE_MASK && Layout::of(format).is_some_and(is_aligned)
}

/// `elements` elements, `stride` bytes apart, in a hardware `format` of `components` components. Unless
/// [`can_fetch_whole`] holds, the descriptor is all zeros, which is an empty buffer.
pub fn formatted_buffer_descriptor(address: u64, stride: u32, elements: u32, format: u32, components: u32) -> [u32; 4] {
    formatted(address, stride, elements, format, component_selects(components))
}

/// Descriptor `component`, from 0 to 3, of an attribute under
/// [`UNALIGNED_ATTRIBUTES`](crate::api::state_flag::UNALIGNED_ATTRIBUTES). The other arguments are those of
/// [`formatted_buffer_descriptor`], but only each channel need be aligned.
pub fn attribute_component_descriptor(
    address: u64,
    stride: u32,
    elements: u32,
    format: u32,
    components: u32,
    component: u32,
) -> [u32; 4] {
    let Some(Layout { channel: Some(channel), last_format, bytes }) = Layout::of(format) else {
        return formatted(address, stride, elements, format, select(component, components));
    };
    // The kinds of number come in the same order for a channel as for its vectors.
    let format = u32::from(channel.last_format) + format - u32::from(*last_format);
    let offset = component.saturating_mul(channel.bytes.into());
    if component < components && offset < u32::from(*bytes) {
        formatted(address.wrapping_add(offset.into()), stride, elements, format, select(0, 1))
    } else {
        formatted(address, stride, elements, format, select(component, 0))
    }
}

fn formatted(address: u64, stride: u32, elements: u32, format: u32, selects: u32) -> [u32; 4] {
    if !can_fetch_whole(address, stride, format) {
        return EMPTY;
    }
    let [low, high, ..] = raw_buffer_descriptor(address, 0);
    // With no stride every index names the one element, so the check must be on bytes.
    let (records, check) = if stride == 0 { (elements.min(1) * 16, CHECK_BYTES) } else { (elements, CHECK_INDEX) };
    [low, high | stride << STRIDE_SHIFT, records, selects | format << FORMAT_SHIFT | RESOURCE_LEVEL | check]
}
