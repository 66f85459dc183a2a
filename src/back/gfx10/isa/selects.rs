//! The two extensions of the short vector forms: DPP reads a source in another lane, and SDWA reads a part of it.

pub const QUAD_LANES: u32 = 4;
/// DPP stays within a row.
pub const ROW_LANES: u32 = 16;
/// A wave of 64 runs as two halves.
pub const HALF_LANES: u32 = 32;

/// The second word of a DPP instruction, less its register. Unless it is [`Dpp::keeping_the_rest`], a lane whose source
/// is inactive or outside the row reads zero.
#[derive(Clone, Copy)]
pub struct Dpp {
    control: u32,
    /// A bit for each row that is written.
    rows: u32,
    bound_control: bool,
}

impl Dpp {
    const ALL_ROWS: u32 = 0b1111;
    const ALL_BANKS: u32 = 0b1111;
    const ROW_SHR: u32 = 0x110;
    const ROW_ROR: u32 = 0x120;
    const ROW_XMASK: u32 = 0x160;

    /// These move nothing, and write only some rows.
    pub const ODD_ROWS: Self = Self::only_rows(0b1010);
    pub const LOW_HALF: Self = Self::only_rows(0b0011);
    pub const HIGH_HALF: Self = Self::only_rows(0b1100);

    const fn new(control: u32) -> Self {
        Self { control, rows: Self::ALL_ROWS, bound_control: true }
    }

    const fn only_rows(rows: u32) -> Self {
        Self { rows, ..Self::quad([0, 1, 2, 3]).keeping_the_rest() }
    }

    /// Each lane of a quad reads the lane named.
    pub const fn quad(lanes: [u32; 4]) -> Self {
        Self::new(lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6)
    }

    /// Each lane reads the one whose number differs in `bits`.
    pub const fn xor(bits: u32) -> Self {
        Self::new(Self::ROW_XMASK | bits)
    }

    /// Each lane reads the one `lanes` below.
    pub const fn shift_up(lanes: u32) -> Self {
        Self::new(Self::ROW_SHR | lanes)
    }

    /// Each lane reads the one `lanes` above, going round.
    pub const fn rotate(lanes: u32) -> Self {
        Self::new(Self::ROW_ROR | (lanes.wrapping_neg() % ROW_LANES))
    }

    /// A lane without a source is not written.
    pub const fn keeping_the_rest(self) -> Self {
        Self { bound_control: false, ..self }
    }

    pub fn writes_all_rows(self) -> bool {
        self.rows == Self::ALL_ROWS
    }

    pub fn reaches_all_lanes(self) -> bool {
        self.writes_all_rows() && self.control & !(ROW_LANES - 1) != Self::ROW_SHR
    }

    pub const fn bits(self) -> u32 {
        self.rows << 28 | Self::ALL_BANKS << 24 | (self.bound_control as u32) << 19 | self.control << 8
    }
}

/// The parts of a register that SDWA can name.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Part {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    LowHalf,
    HighHalf,
    Whole,
}

impl Part {
    /// All the parts of one size, two at a time.
    pub const BYTES: &[[Self; 2]] = &[[Self::Byte0, Self::Byte1], [Self::Byte2, Self::Byte3]];
    pub const HALVES: &[[Self; 2]] = &[[Self::LowHalf, Self::HighHalf]];

    /// The part that is the `width` bits from `offset` up, if one is.
    pub fn of_bits(offset: u32, width: u32) -> Option<Self> {
        match (offset, width) {
            (0 | 8 | 16 | 24, 8) => Self::from_repr(offset as u8 / 8),
            (0, 16) => Some(Self::LowHalf),
            (16, 16) => Some(Self::HighHalf),
            _ => None,
        }
    }

    /// How SDWA names it. An instruction's `imm` has such a byte for each source.
    pub fn select(self, is_signed: bool) -> u32 {
        const SIGN_EXTEND: u32 = 1 << 3;
        self as u32 | if is_signed { SIGN_EXTEND } else { 0 }
    }

    /// The `imm` of an instruction that reads this part of both its sources.
    pub fn of_both(self, [first, second]: [bool; 2]) -> u32 {
        self.select(first) | self.select(second) << 8
    }
}
