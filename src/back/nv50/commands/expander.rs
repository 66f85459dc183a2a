//! The shader that writes an indirect launch's commands, a word in each lane. It has no branch.
//!
//! The commands are a prologue and then some repeats: layers of a grid, or instances. A repeat is a head, the indices if
//! there are any, and a tail. A template in `g0[]` has an [`Entry`] for each word of the prologue, the head and the
//! tail. `g1[]` has the launch's arguments, `g2[]` the indices, and `g3[]` takes the commands.

pub const BLOCK_LANES: u32 = 256;
pub const REGISTERS: u32 = 16;
pub const SHARED_BYTES: u32 = 128;
/// Up to here the division by floats is exact, and the products fit their words.
pub const MAX_WORDS: u32 = 1 << 20;
pub const MAX_REPEATS: u32 = 2048;

/// How one word is made. The three parts are joined bit by bit.
#[derive(Clone, Copy)]
pub struct Entry {
    pub constant: u32,
    /// The address of the argument that takes the constant's place, unless it is negative.
    pub argument: u32,
    /// The repeat's number is cut down to this, and shifted by [`Parameters::repeat_shift`].
    pub most_repeat: u32,
    /// The bits to take from the second argument, after a shift by 16.
    pub second_mask: u32,
}

/// In `s[]`, from 0x10 on. Lengths are in words.
#[derive(Default)]
pub struct Parameters {
    pub arguments_address: u32,
    pub repeats_address: u32,
    /// The first two arguments must be from one to these.
    pub most_arguments: [u32; 2],
    /// For all the repeats.
    pub room: u32,
    pub prologue: u32,
    pub prologue_and_head: u32,
    pub head_and_tail: u32,
    /// All ones if the first argument counts indices. The third is then the first index.
    pub is_indexed: u32,
    pub repeat_shift: u32,
    pub indices_in_buffer: u32,
    pub indices_address: u32,
    pub index_bytes_log2: u32,
    pub index_mask: u32,
}

impl Parameters {
    pub fn words(&self) -> [u32; 15] {
        [
            self.arguments_address,
            self.repeats_address,
            self.most_arguments[0],
            self.most_arguments[1],
            MAX_REPEATS,
            self.room,
            self.prologue,
            self.prologue_and_head,
            self.head_and_tail,
            self.is_indexed,
            self.repeat_shift,
            self.indices_in_buffer,
            self.indices_address,
            self.index_bytes_log2,
            self.index_mask,
        ]
    }
}

pub static CODE: [u64; 73] = [
    // $r0 is the number of this lane's word.
    0x04200780_a0004c05, // cvt u32 $r1 u16 u16 s[0xc]
    0xc4100780_30080205, // shl b32 $r1 $r1 0x8
    0x04004780_20000001, // add b32 $r0 $r0 $r1
    // $r2 to $r4 are the first three arguments, and $r5 the one that counts the repeats.
    0x0423c780_1000c805, // mov b32 $r1 b32 s[0x10]
    0x80c00780_d0010209, // ld b32 $r2 g1[$r1]
    0x00000003_20048205, // add b32 $r1 $r1 0x4
    0x80c00780_d001020d, // ld b32 $r3 g1[$r1]
    0x00000003_20048205, // add b32 $r1 $r1 0x4
    0x80c00780_d0010211, // ld b32 $r4 g1[$r1]
    0x0423c780_1000ca05, // mov b32 $r1 b32 s[0x14]
    0x80c00780_d0010215, // ld b32 $r5 g1[$r1]
    // $r6 is the indices of a repeat, $r7 its words, and $r9 the words of all.
    0x04200780_d002da19, // and b32 $r6 b32 s[0x34] $r2
    0x04218780_2000d81d, // add b32 $r7 b32 s[0x30] $r6
    0x00010780_40050e25, // mul $r9 u24 $r7 $r5
    // $r8 is all ones if the launch is within its limits, and this word is part of it. $r1 counts from the first repeat.
    0x0fffffff_203f8409, // add b32 $r2 $r2 0xffffffff
    0x64210780_3002cc21, // set $r8 g u32 b32 s[0x18] $r2
    0x0fffffff_203f8609, // add b32 $r2 $r3 0xffffffff
    0x64210780_3002ce09, // set $r2 g u32 b32 s[0x1c] $r2
    0x04000780_d0021021, // and b32 $r8 $r8 $r2
    0x64218780_3005d009, // set $r2 ge u32 b32 s[0x20] $r5
    0x04000780_d0021021, // and b32 $r8 $r8 $r2
    0x64218780_3009d209, // set $r2 ge u32 b32 s[0x24] $r9
    0x04000780_d0021021, // and b32 $r8 $r8 $r2
    0x04200780_3000d405, // subr b32 $r1 b32 s[0x28] $r0
    0x6c004780_30090209, // set $r2 l s32 $r1 $r9
    0x04000780_d0021021, // and b32 $r8 $r8 $r2
    // $r5 is this word's repeat: (2 * $r1 + 1) / (2 * $r7), which is never near enough to a whole number to round to it.
    0x8c000780_303f0205, // max s32 $r1 $r1 $r63
    0x04004780_20000205, // add b32 $r1 $r1 $r1
    0x00000003_20018205, // add b32 $r1 $r1 0x1
    0x44004780_a0000205, // cvt rn f32 $r1 u32 $r1
    0x0401c780_20000e09, // add b32 $r2 $r7 $r7
    0x44004780_a0000409, // cvt rn f32 $r2 u32 $r2
    0x00000780_90000409, // rcp f32 $r2 $r2
    0x00000780_c0020205, // mul rn f32 $r1 $r1 $r2
    0x84064780_a0000215, // cvt rzi u32 $r5 f32 $r1
    // $r2 is its place among the indices, and $r1 the address of its entry in the template.
    0x00010780_40070a05, // mul $r1 u24 $r5 $r7
    0x04004780_20400005, // sub b32 $r1 $r0 $r1
    0x04204780_3000d609, // subr b32 $r2 b32 s[0x2c] $r1
    0x8c000780_303f041d, // max s32 $r7 $r2 $r63
    0xa4000780_30060e1d, // min u32 $r7 $r7 $r6
    0x0401c780_20400205, // sub b32 $r1 $r1 $r7
    0x04000780_d0080205, // and b32 $r1 $r1 $r8
    0xc4100780_30040205, // shl b32 $r1 $r1 0x4
    // $r12 is the word that the entry makes.
    0x80a00780_d0000231, // ld b128 $r12q g0[$r1]
    0x6c0187c0_303f1a05, // set $c0 $r1 ge s32 $r13 $r63
    0x80c00280_d0011a31, // (lg $c0) ld b32 $r12 g1[$r13]
    0xa4000780_300e0a15, // min u32 $r5 $r5 $r14
    0x0423c780_1000dc05, // mov b32 $r1 b32 s[0x38]
    0xc4000780_30010a15, // shl b32 $r5 $r5 $r1
    0x04004780_d0051831, // or b32 $r12 $r12 $r5
    0xc4100780_3010060d, // shl b32 $r3 $r3 0x10
    0x04000780_d00f060d, // and b32 $r3 $r3 $r15
    0x04004780_d0031831, // or b32 $r12 $r12 $r3
    // Or else it is an index, which is zero beyond the buffer.
    0x64004780_30060419, // set $r6 l u32 $r2 $r6
    0x04020780_d0061831, // and b32 $r12 $r12 not $r6
    0x04000780_d0080c19, // and b32 $r6 $r6 $r8
    0x04010780_20000409, // add b32 $r2 $r2 $r4
    0x64210780_3002de05, // set $r1 g u32 b32 s[0x3c] $r2
    0x040007c0_d0060205, // and b32 $c0 $r1 $r1 $r6
    0x0423c780_1000e205, // mov b32 $r1 b32 s[0x44]
    0xc4000780_30010409, // shl b32 $r2 $r2 $r1
    0x04208780_2000e009, // add b32 $r2 b32 s[0x40] $r2
    0x0fffffff_d03c0405, // and b32 $r1 $r2 0xfffffffc
    0x0403c780_10007e0d, // mov b32 $r3 $r63
    0x80c00280_d002020d, // (lg $c0) ld b32 $r3 g2[$r1]
    0xc4100780_30030409, // shl b32 $r2 $r2 0x3
    0x00000003_d0180409, // and b32 $r2 $r2 0x18
    0xe4000780_3002060d, // shr u32 $r3 $r3 $r2
    0x04200780_d003e40d, // and b32 $r3 b32 s[0x48] $r3
    0x04004780_d0031831, // or b32 $r12 $r12 $r3
    // Every other word is zero, which is a packet with no data.
    0x04000780_d0081831, // and b32 $r12 $r12 $r8
    0xc4100780_30020001, // shl b32 $r0 $r0 0x2
    0xa0c00781_d0030031, // exit st b32 g3[$r0] $r12
];
