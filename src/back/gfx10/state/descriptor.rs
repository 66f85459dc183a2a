//! Buffer descriptors, as drivers need them to launch a shader.
//!
//! A formatted access can hang the chip unless its address is a multiple of the element's size, or of four bytes if that
//! is less. Formats and addresses are in the descriptors, so it is here that such an access is ruled out.

use crate::api::Selector;
use crate::back::field::{Field, bit, bits};

const BASE_ADDRESS_HI: Field = bits(0, 16);
pub(in crate::back::gfx10) const STRIDE: Field = bits(16, 14);
const DST_SEL_X: Field = bits(0, 3);
const FORMAT: Field = bits(12, 7);
const RESOURCE_LEVEL: Field = bit(24);
/// What the range check compares with `NUM_RECORDS`.
const OOB_SELECT: Field = bits(28, 2);
/// The offset must be within the stride too.
const CHECK_INDEX_AND_OFFSET: u32 = 0;
const CHECK_INDEX: u32 = 1;
const CHECK_BYTES: u32 = 3;
const LARGEST_ELEMENT_BYTES: u32 = 16;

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

/// Where component `index` of a format with `components` comes from. The missing ones read as (0, 0, 0, 1).
fn in_order(index: u32, components: u32) -> Selector {
    match index {
        0..4 if index < components => Selector::Channel(index),
        3 => Selector::One,
        _ => Selector::Zero,
    }
}

fn all_in_order(components: u32) -> [Selector; 4] {
    [0, 1, 2, 3].map(|index| in_order(index, components))
}

/// `DST_SEL_X` to `DST_SEL_W`, of a buffer or an image.
pub(in crate::back::gfx10) fn destination_selects(selectors: [Selector; 4]) -> u32 {
    const SEL_X: u32 = 4;
    let select = |selector| match selector {
        Selector::Zero => 0,
        Selector::One => 1,
        Selector::Channel(channel) => SEL_X + channel,
    };
    (0..).zip(selectors).fold(0, |selects, (index, selector)| selects | DST_SEL_X.nth(index).of(select(selector)))
}

/// A run of elements in a hardware format.
#[derive(Clone, Copy)]
pub(in crate::back::gfx10) struct Elements {
    pub address: u64,
    pub stride: u32,
    pub count: u32,
    pub format: u32,
}

impl Elements {
    pub fn can_be_fetched(self) -> bool {
        can_fetch_whole(self.address, self.stride, self.format)
    }

    /// One channel of each element, or all of it where the channels are bit fields.
    pub fn channel(self, channel: u32) -> Self {
        let Some(Layout { channel: Some(part), last_format, .. }) = Layout::of(self.format) else { return self };
        // The kinds of number come in the same order for a channel as for its vectors.
        let format = u32::from(part.last_format) + self.format - u32::from(*last_format);
        Self { address: self.address.wrapping_add(u64::from(channel) * u64::from(part.bytes)), format, ..self }
    }

    /// A descriptor that gives what `selector` names as its first component.
    pub fn component(self, selector: Selector) -> [u32; 4] {
        use Selector::*;
        let (elements, first) = match (Layout::of(self.format), selector) {
            (Some(Layout { channel: Some(part), bytes, .. }), Channel(index)) => {
                let is_present = index * u32::from(part.bytes) < u32::from(*bytes);
                if is_present { (self.channel(index), Channel(0)) } else { (self.channel(0), in_order(index, 0)) }
            }
            _ => (self.channel(0), selector),
        };
        elements.by_index([first, Zero, Zero, Zero])
    }

    pub fn by_index(self, selectors: [Selector; 4]) -> [u32; 4] {
        // With no stride every index names the one element, so the check must be on bytes.
        match self.stride {
            0 => Self { count: self.count.min(1) * LARGEST_ELEMENT_BYTES, ..self }.checked(selectors, CHECK_BYTES),
            _ => self.checked(selectors, CHECK_INDEX),
        }
    }

    #[cfg_attr(not(feature = "launch"), expect(dead_code))]
    pub fn as_texels(self, selectors: [Selector; 4]) -> [u32; 4] {
        self.checked(selectors, CHECK_INDEX_AND_OFFSET)
    }

    fn checked(self, selectors: [Selector; 4], check: u32) -> [u32; 4] {
        if self.can_be_fetched() { self.words(destination_selects(selectors), check) } else { EMPTY }
    }

    fn words(self, selects: u32, check: u32) -> [u32; 4] {
        let high = BASE_ADDRESS_HI.of((self.address >> 32) as u32) | STRIDE.of(self.stride);
        let control = selects | FORMAT.of(self.format) | RESOURCE_LEVEL.of(true) | OOB_SELECT.of(check);
        [self.address as u32, high, self.count, control]
    }
}

/// A buffer of `bytes` bytes. Loads beyond it give zero, and stores are dropped.
pub fn raw_buffer_descriptor(address: u64, bytes: u32) -> [u32; 4] {
    let bytes = Elements { address, stride: 0, count: bytes, format: FORMAT_32_FLOAT };
    bytes.words(destination_selects(all_in_order(4)), CHECK_BYTES)
}

/// The ring at `address` as a geometry shader writes it, with `invocation_bytes` for each of a wave's 64 lanes: the
/// summary's `emitted_vertices` times its `emitted_vertex_bytes`. With several streams, each has its own part
/// of the ring and of those bytes, which the result's `VGT_GSVS_RING_OFFSET` registers tell.
pub fn emitting_ring_descriptor(address: u64, invocation_bytes: u32) -> [u32; 4] {
    const SWIZZLE_ENABLE: Field = bit(31);
    const INDEX_STRIDE: Field = bits(21, 2);
    const SIXTEEN_LANES: u32 = 1;
    const ADD_TID_ENABLE: Field = bit(23);
    const CHECK_NOTHING: u32 = 2;
    let lanes = Elements { address, stride: invocation_bytes, count: 64, format: FORMAT_32_FLOAT };
    let [low, high, count, control] = lanes.words(destination_selects(all_in_order(4)), CHECK_NOTHING);
    [low, high | SWIZZLE_ENABLE.of(true), count, control | INDEX_STRIDE.of(SIXTEEN_LANES) | ADD_TID_ENABLE.of(true)]
}

/// Whether the hardware can fetch whole elements of `format` that start at `address`, `stride` bytes apart.
pub fn can_fetch_whole(address: u64, stride: u32, format: u32) -> bool {
    let is_aligned = |layout: &Layout| (address as u32 | stride) & (u32::from(layout.bytes).min(4) - 1) == 0;
    stride <= STRIDE.largest() && Layout::of(format).is_some_and(is_aligned)
}

/// `elements` elements, `stride` bytes apart, in a hardware `format` of `components` components. Unless
/// [`can_fetch_whole`] holds, the descriptor is all zeros, which is an empty buffer.
pub fn formatted_buffer_descriptor(address: u64, stride: u32, elements: u32, format: u32, components: u32) -> [u32; 4] {
    Elements { address, stride, count: elements, format }.by_index(all_in_order(components))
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
    Elements { address, stride, count: elements, format }.component(in_order(component, components))
}
