//! What the chips' format numbers mean, by the names in Mesa's register database.

use anyhow::{Context, Result, bail};

use crate::api::texel_format::{BLUE_FIRST, FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
use crate::sim::texel::Format;

/// Each entry is the widths of the channels, and then a number for each kind: `n`ormalised, signed `N`ormalised, `u`nsigned,
/// `s`igned and `f`loat.
const A4XX_TEXTURES: &str = "8 n04 N05 u06 s07; 5_6_5 n0b; 8_8 n0e N0f u10 s11; 16 n12 N13 f14 u15 s16;
    8_8_8_8 n1c N1d u1e s1f; 10_10_10_2 n21 u22; 11_11_10 f25; 16_16 n26 N27 f28 u29 s2a; 32 f2b u2c s2d;
    16_16_16_16 n33 N34 f35 u36 s37; 32_32 f38 u39 s3a; 32_32_32 f3b u3c s3d; 32_32_32_32 f3f u40 s41";
const A4XX_COLORS: &str = "8 n02 N03 u04 s05; 5_6_5 n0e; 8_8 n0f N10 u11 s12; 16 n13 N14 f15 u16 s17;
    8_8_8_8 n1a N1c u1d s1e; 10_10_10_2 n1f u22; 11_11_10 f27; 16_16 n28 N29 f2a u2b s2c; 32 f2d u2e s2f;
    16_16_16_16 n34 N35 f36 u37 s38; 32_32 f39 u3a s3b; 32_32_32_32 f3c u3d s3e";
const LATER: &str = "8 n03 N04 u05 s06; 5_6_5 n0e; 8_8 n0f N10 u11 s12; 16 n15 N16 f17 u18 s19;
    8_8_8_8 n30 N32 u33 s34; 10_10_10_2 n36 u3a; 11_11_10 f42; 16_16 n43 N44 f45 u46 s47; 32 f4a u4b s4c;
    16_16_16_16 n60 N61 f62 u63 s64; 32_32 f67 u68 s69; 32_32_32 u72 s73 f74; 32_32_32_32 f82 u83 s84";

type Formats = std::sync::LazyLock<[Option<Format>; 256]>;

fn parse(table: &str) -> [Option<Format>; 256] {
    let mut formats = [None; 256];
    for mut words in table.split(';').map(str::split_whitespace) {
        let widths = words.next().into_iter().flat_map(|all| all.rsplit('_')).flat_map(str::parse::<u32>);
        let widths = widths.fold(0, |later, width| later << WIDTH_BITS | width);
        for (kind, number) in words.map(|word| word.split_at(1)) {
            let flags = match kind {
                "n" => NORMALIZED,
                "N" => NORMALIZED | SIGNED,
                "s" => SIGNED,
                "f" => FLOAT,
                _ => 0,
            };
            formats[usize::from_str_radix(number, 16).expect("the tables are in hex")] = Some(Format(widths | flags));
        }
    }
    formats
}

fn find(formats: &Formats, number: u32) -> Result<Format> {
    formats[number as usize & 0xff].with_context(|| format!("the simulator has no model of format {number:#x}"))
}

pub fn of_a4xx_texture(number: u32) -> Result<Format> {
    static FORMATS: Formats = Formats::new(|| parse(A4XX_TEXTURES));
    find(&FORMATS, number)
}

pub fn of_a4xx_storage(number: u32) -> Result<Format> {
    static FORMATS: Formats = Formats::new(|| parse(A4XX_COLORS));
    find(&FORMATS, number)
}

pub fn of_later_chips(number: u32) -> Result<Format> {
    static FORMATS: Formats = Formats::new(|| parse(LATER));
    find(&FORMATS, number)
}

/// `format` under a `SWAP` field.
pub fn reordered(format: Format, swap: u32) -> Result<Format> {
    match swap {
        0 => Ok(format),
        1 => Ok(Format(format.0 | BLUE_FIRST)),
        _ => bail!("the simulator has no model of swap {swap}"),
    }
}

pub fn is_float(format: Format) -> bool {
    format.0 & (FLOAT | NORMALIZED) != 0
}
