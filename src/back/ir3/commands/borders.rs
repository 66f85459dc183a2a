//! Border colours. The texture unit reads them from a table in memory, whose entries have a colour in every format.

use super::super::descriptors::border_of;
use super::Emitter;
use super::registers::{a4xx, a5xx, a6xx};
use crate::api::ResourceKind;
use crate::arena::Result;
use crate::back::commands::Data;

const ENTRY_WORDS: u32 = 32;
const A4XX_ENTRY_WORDS: u32 = 16;
const FLOAT_ONE: u32 = 0x3f80_0000;
const HALF_ONE: u32 = 0x3c00;

/// `VkBorderColor` counts transparent black, opaque black and white, each as floats and then as integers.
const COLORS: u32 = 6;

/// Red, green and blue are one value, 0 or 1, and alpha is another.
const fn channels(color: u32) -> (u32, u32) {
    ((color / 2 == 2) as u32, (color / 2 != 0) as u32)
}

const fn words(color: u32, one: u32) -> [u32; 4] {
    let (grey, alpha) = channels(color);
    [grey * one, grey * one, grey * one, alpha * one]
}

const fn halves(color: u32, one: u32) -> [u32; 2] {
    let [red, green, blue, alpha] = words(color, one);
    [red | green << 16, blue | alpha << 16]
}

/// From a5xx on. The rest of an entry is unused.
const fn entry(color: u32) -> [u32; 18] {
    let (grey, alpha) = channels(color);
    if color % 2 == 1 {
        let [low, high] = halves(color, 1);
        return [grey, grey, grey, alpha, 0, 0, 0, 0, low, high, 0, 0, 0, 0, 0, 0, 0, 0];
    }
    let (float, half) = (words(color, FLOAT_ONE), halves(color, HALF_ONE));
    let (unorm16, snorm16) = (halves(color, 0xffff), halves(color, 0x7fff));
    let rgb565_and_rgb5a1 = (grey * 0x7fff_ffff) | (alpha * 0x8000_0000);
    let rgba4 = (grey * 0x0fff) | (alpha * 0xf000);
    let (unorm8, snorm8) = ((grey * 0xff_ffff) | (alpha * 0xff00_0000), (grey * 0x7f_7f7f) | (alpha * 0x7f00_0000));
    let (rgb10a2, depth24) = ((grey * 0x3fff_ffff) | (alpha * 0xc000_0000), grey * 0xff_ffff);
    #[rustfmt::skip]
    let all = [
        float[0], float[1], float[2], float[3], unorm16[0], unorm16[1], snorm16[0], snorm16[1], half[0], half[1],
        rgb565_and_rgb5a1, rgba4, unorm8, snorm8, rgb10a2, depth24, half[0], half[1],
    ];
    all
}

static ENTRIES: [[u32; 18]; COLORS as usize] = [entry(0), entry(1), entry(2), entry(3), entry(4), entry(5)];

impl Emitter<'_, '_, '_> {
    fn has_borders(&self) -> bool {
        let mut all = self.job.launch.resources.iter().map(|bound| &bound.descriptor);
        all.any(|descriptor| descriptor.view.kind == ResourceKind::Sampler && border_of(descriptor).is_some())
    }

    /// From a5xx on a sampler names its entry. With no border in use, the table's address is that of the workspace, so
    /// that it is still of memory that the launch owns.
    pub fn border_table(&mut self) -> Result {
        let mut address = self.job.work().workspace.address;
        if self.has_borders() {
            let table = self.reserve(COLORS * ENTRY_WORDS, 256)?;
            (0..).zip(&ENTRIES).for_each(|(index, entry)| self.out.copy(table, index * ENTRY_WORDS, entry));
            address = table.address;
        }
        if self.chip.is_a6xx() {
            self.address_register(a6xx::SP_TP_BORDER_COLOR_BASE_ADDR, address);
            self.address_register(a6xx::SP_PS_TP_BORDER_COLOR_BASE_ADDR, address);
        } else {
            self.address_register(a5xx::TPL1_TP_BORDER_COLOR_BASE_ADDR, address);
        }
        Ok(())
    }

    /// An a4xx has an entry for each slot. Without borders the table is empty.
    pub fn a4xx_border_table(&mut self, slots: u32) -> Result<Data> {
        if !self.has_borders() {
            return Ok(Data::default());
        }
        let table = self.reserve(slots * A4XX_ENTRY_WORDS, 256)?;
        self.address_register(a4xx::TPL1_TP_CS_BORDER_COLOR_BASE_ADDR, table.address);
        Ok(table)
    }

    pub fn a4xx_border(&mut self, table: Data, slot: u32, color: u32) {
        let (word, one) = if color % 2 == 1 { (4, 1) } else { (0, HALF_ONE) };
        let first = slot * A4XX_ENTRY_WORDS + word;
        self.out.copy(table, first, &halves(color, one));
        self.out.copy(table, first + 8, &words(color, if one == 1 { 1 } else { FLOAT_ONE }));
    }
}
