//! The scalar ALU and program control opcodes.

use hashbrown::HashMap;
use std::sync::LazyLock;

use super::Type::{self, I32, I64, U32, U64};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
}

pub struct ScalarOp {
    pub encoding: Encoding,
    pub name: String,
    pub dst: Type,
    /// A source that the encoding has no field for is the destination's old value, and then SOPK's immediate.
    pub sources: Vec<Type>,
    pub action: Action,
}

/// Takes two sources, extended as their types ask, and SCC. The result is cut to the destination's size.
pub type Arithmetic = fn(i64, i64, bool) -> i64;

/// What a geometry shader tells the hardware. The first two are of a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Message {
    Cut(u32),
    Emit(u32),
    Done,
}

impl Message {
    /// With LLVM's name for it.
    pub fn decode(immediate: u16) -> Option<(Self, String)> {
        Some(match (immediate & 0xff, u32::from(immediate >> 8)) {
            (0x12, stream @ ..4) => (Message::Cut(stream), format!("sendmsg(MSG_GS, GS_OP_CUT, {stream})")),
            (0x22, stream @ ..4) => (Message::Emit(stream), format!("sendmsg(MSG_GS, GS_OP_EMIT, {stream})")),
            (0x03, 0) => (Message::Done, "sendmsg(MSG_GS_DONE, GS_OP_NOP)".into()),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    Compute(Arithmetic, Scc),
    /// Sets SCC if the order of the sources is one of these: less (1), equal (2), greater (4).
    Compare(u32),
    /// Sets EXEC from the source and EXEC, and returns the old or the new mask.
    ChangeExec {
        combine: Arithmetic,
        returns_old: bool,
    },
    /// A move whose source or destination is M0 registers further on.
    MoveRelative {
        source: bool,
    },
    GetPc,
    /// Jumps to the source, and leaves the return address in the destination if there is one.
    SetPc,
    Call,
    GetRegister,
    SetRegister,
    RoundMode,
    DenormalMode,
    Branch(Condition),
    Wait,
    WaitFor(Counter),
    WaitDependencies,
    Barrier,
    Message,
    Clause,
    Prefetch,
    /// Changes nothing but timing.
    Hint,
    End,
    CodeEnd,
}

/// What SCC becomes.
#[derive(Clone, Copy)]
pub enum Scc {
    Kept,
    NonZero,
    /// The exact result does not fit the destination: a carry, a borrow or a signed overflow.
    Overflow,
    /// The first source was strictly chosen over the second.
    ChoseFirst,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Always,
    Scc(bool),
    VccIsZero(bool),
    ExecIsZero(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Vm,
    Vs,
    Exp,
    Lgkm,
}

pub fn find(encoding: Encoding, opcode: u32) -> Option<&'static ScalarOp> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table { rows: HashMap::new(), encoding: Encoding::Sop2 };
        table.binary();
        table.unary();
        table.comparisons();
        table.with_immediate();
        table.control();
        table
    });
    TABLE.rows.get(&(encoding, opcode))
}

/// Turns on every lane of each quad that has a lane on.
pub fn whole_quads(mask: u64) -> u64 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111) * 15
}

/// A bit's position, or -1 if the search ran through all `width` bits.
pub fn found(position: u32, width: u32) -> i64 {
    if position < width { position.into() } else { -1 }
}

/// The field of `value` whose position is in bits 5:0 of `control`, and whose width is in bits 22:16.
fn extract(value: i64, control: i64, size: i64, signed: bool) -> i64 {
    let (low, spare) = (control & (size - 1), 64 - (control >> 16 & 127).min(size));
    match spare {
        64 => 0,
        _ if signed => value >> low << spare >> spare,
        _ => (value as u64 >> low << spare >> spare) as i64,
    }
}

fn quad_mask(mask: i64) -> i64 {
    (0..16).map(|quad| i64::from(mask >> (4 * quad) & 15 != 0) << quad).sum()
}

const LOGIC: [(&str, Arithmetic); 8] = [
    ("and", |a, b, _| a & b),
    ("or", |a, b, _| a | b),
    ("xor", |a, b, _| a ^ b),
    ("andn2", |a, b, _| a & !b),
    ("orn2", |a, b, _| a | !b),
    ("nand", |a, b, _| !(a & b)),
    ("nor", |a, b, _| !(a | b)),
    ("xnor", |a, b, _| !(a ^ b)),
];

const RELATIONS: [(&str, u32); 6] = [("eq", 2), ("lg", 5), ("gt", 4), ("ge", 6), ("lt", 1), ("le", 3)];

struct Table {
    rows: HashMap<(Encoding, u32), ScalarOp>,
    /// That of the rows being added.
    encoding: Encoding,
}

impl Table {
    fn add(&mut self, opcode: u32, name: &str, dst: Type, sources: &[Type], action: Action) {
        let op = ScalarOp { encoding: self.encoding, name: format!("s_{name}"), dst, sources: sources.into(), action };
        self.rows.insert((self.encoding, opcode), op);
    }

    fn compute(&mut self, opcode: u32, name: &str, dst: Type, sources: &[Type], scc: Scc, arithmetic: Arithmetic) {
        self.add(opcode, name, dst, sources, Action::Compute(arithmetic, scc));
    }

    /// A 32-bit opcode, and its 64-bit twin right after it.
    fn both_sizes(&mut self, opcode: u32, name: &str, sources: usize, scc: Scc, arithmetic: Arithmetic) {
        self.compute(opcode, &format!("{name}_b32"), U32, &vec![U32; sources], scc, arithmetic);
        self.compute(opcode + 1, &format!("{name}_b64"), U64, &vec![U64; sources], scc, arithmetic);
    }

    fn binary(&mut self) {
        use Scc::{ChoseFirst, Kept, NonZero, Overflow};
        self.encoding = Encoding::Sop2;
        let same_types: [(u32, &str, Type, Scc, Arithmetic); 26] = [
            (0, "add_u32", U32, Overflow, |a, b, _| a + b),
            (1, "sub_u32", U32, Overflow, |a, b, _| a - b),
            (2, "add_i32", I32, Overflow, |a, b, _| a + b),
            (3, "sub_i32", I32, Overflow, |a, b, _| a - b),
            (4, "addc_u32", U32, Overflow, |a, b, scc| a + b + i64::from(scc)),
            (5, "subb_u32", U32, Overflow, |a, b, scc| a - b - i64::from(scc)),
            (6, "min_i32", I32, ChoseFirst, |a, b, _| a.min(b)),
            (7, "min_u32", U32, ChoseFirst, |a, b, _| a.min(b)),
            (8, "max_i32", I32, ChoseFirst, |a, b, _| a.max(b)),
            (9, "max_u32", U32, ChoseFirst, |a, b, _| a.max(b)),
            (30, "lshl_b32", U32, NonZero, |a, b, _| a << (b & 31)),
            (32, "lshr_b32", U32, NonZero, |a, b, _| a >> (b & 31)),
            (34, "ashr_i32", I32, NonZero, |a, b, _| a >> (b & 31)),
            (36, "bfm_b32", U32, Kept, |a, b, _| ((1 << (a & 31)) - 1) << (b & 31)),
            (38, "mul_i32", I32, Kept, |a, b, _| a * b),
            (39, "bfe_u32", U32, NonZero, |a, b, _| extract(a, b, 32, false)),
            (40, "bfe_i32", I32, NonZero, |a, b, _| extract(a, b, 32, true)),
            (44, "absdiff_i32", I32, NonZero, |a, b, _| I32.wrap(a - b).abs()),
            (46, "lshl1_add_u32", U32, Overflow, |a, b, _| (a << 1) + b),
            (47, "lshl2_add_u32", U32, Overflow, |a, b, _| (a << 2) + b),
            (48, "lshl3_add_u32", U32, Overflow, |a, b, _| (a << 3) + b),
            (49, "lshl4_add_u32", U32, Overflow, |a, b, _| (a << 4) + b),
            (50, "pack_ll_b32_b16", U32, Kept, |a, b, _| a & 0xffff | b << 16),
            (51, "pack_lh_b32_b16", U32, Kept, |a, b, _| a & 0xffff | b & !0xffff),
            (52, "pack_hh_b32_b16", U32, Kept, |a, b, _| a >> 16 | b & !0xffff),
            (53, "mul_hi_u32", U32, Kept, |a, b, _| a.wrapping_mul(b) >> 32),
        ];
        for (opcode, name, ty, scc, arithmetic) in same_types {
            self.compute(opcode, name, ty, &[ty, ty], scc, arithmetic);
        }
        self.compute(54, "mul_hi_i32", I32, &[I32, I32], Kept, |a, b, _| (a * b) >> 32);
        self.both_sizes(10, "cselect", 2, Kept, |a, b, scc| if scc { a } else { b });
        for (opcode, (name, arithmetic)) in (14..).step_by(2).zip(LOGIC) {
            self.both_sizes(opcode, name, 2, NonZero, arithmetic);
        }
        self.compute(31, "lshl_b64", U64, &[U64, U32], NonZero, |a, b, _| a << (b & 63));
        self.compute(33, "lshr_b64", U64, &[U64, U32], NonZero, |a, b, _| (a as u64 >> (b & 63)) as i64);
        self.compute(35, "ashr_i64", I64, &[I64, U32], NonZero, |a, b, _| a >> (b & 63));
        self.compute(37, "bfm_b64", U64, &[U32, U32], Kept, |a, b, _| !(-1 << (a & 63)) << (b & 63));
        self.compute(41, "bfe_u64", U64, &[U64, U32], NonZero, |a, b, _| extract(a, b, 64, false));
        self.compute(42, "bfe_i64", I64, &[I64, U32], NonZero, |a, b, _| extract(a, b, 64, true));
    }

    fn unary(&mut self) {
        use Scc::{Kept, NonZero};
        self.encoding = Encoding::Sop1;
        self.both_sizes(3, "mov", 1, Kept, |a, _, _| a);
        self.both_sizes(5, "cmov", 2, Kept, |a, old, scc| if scc { a } else { old });
        self.both_sizes(7, "not", 1, NonZero, |a, _, _| !a);
        self.both_sizes(9, "wqm", 1, NonZero, |a, _, _| whole_quads(a as u64) as i64);
        self.both_sizes(44, "quadmask", 1, NonZero, |a, _, _| quad_mask(a));
        let one_source: [(u32, &str, Type, Type, Scc, Arithmetic); 18] = [
            (11, "brev_b32", U32, U32, Kept, |a, _, _| (a as u32).reverse_bits().into()),
            (12, "brev_b64", U64, U64, Kept, |a, _, _| a.reverse_bits()),
            (13, "bcnt0_i32_b32", I32, U32, NonZero, |a, _, _| (a as u32).count_zeros().into()),
            (14, "bcnt0_i32_b64", I32, U64, NonZero, |a, _, _| a.count_zeros().into()),
            (15, "bcnt1_i32_b32", I32, U32, NonZero, |a, _, _| a.count_ones().into()),
            (16, "bcnt1_i32_b64", I32, U64, NonZero, |a, _, _| a.count_ones().into()),
            (17, "ff0_i32_b32", I32, U32, Kept, |a, _, _| found(a.trailing_ones(), 32)),
            (18, "ff0_i32_b64", I32, U64, Kept, |a, _, _| found(a.trailing_ones(), 64)),
            (19, "ff1_i32_b32", I32, U32, Kept, |a, _, _| found(a.trailing_zeros(), 32)),
            (20, "ff1_i32_b64", I32, U64, Kept, |a, _, _| found(a.trailing_zeros(), 64)),
            (21, "flbit_i32_b32", I32, U32, Kept, |a, _, _| found((a as u32).leading_zeros(), 32)),
            (22, "flbit_i32_b64", I32, U64, Kept, |a, _, _| found(a.leading_zeros(), 64)),
            (23, "flbit_i32", I32, I32, Kept, |a, _, _| found(((a ^ a >> 63) as u32).leading_zeros(), 32)),
            (24, "flbit_i32_i64", I32, I64, Kept, |a, _, _| found((a ^ a >> 63).leading_zeros(), 64)),
            (25, "sext_i32_i8", I32, I32, Kept, |a, _, _| (a as i8).into()),
            (26, "sext_i32_i16", I32, I32, Kept, |a, _, _| (a as i16).into()),
            (52, "abs_i32", I32, I32, NonZero, |a, _, _| a.abs()),
            (59, "bitreplicate_b64_b32", U64, U32, Kept, |a, _, _| (0..64).map(|i| (a >> (i / 2) & 1) << i).sum()),
        ];
        for (opcode, name, dst, source, scc, arithmetic) in one_source {
            self.compute(opcode, name, dst, &[source], scc, arithmetic);
        }
        self.compute(27, "bitset0_b32", U32, &[U32, U32], Kept, |bit, old, _| old & !(1 << (bit & 31)));
        self.compute(28, "bitset0_b64", U64, &[U32, U64], Kept, |bit, old, _| old & !(1 << (bit & 63)));
        self.compute(29, "bitset1_b32", U32, &[U32, U32], Kept, |bit, old, _| old | 1 << (bit & 31));
        self.compute(30, "bitset1_b64", U64, &[U32, U64], Kept, |bit, old, _| old | 1 << (bit & 63));
        self.add(31, "getpc_b64", U64, &[], Action::GetPc);
        self.add(32, "setpc_b64", Type::None, &[U64], Action::SetPc);
        self.add(33, "swappc_b64", U64, &[U64], Action::SetPc);

        for (bits, ty, relative, logic, inverted) in [(32, U32, 46, 60, 68), (64, U64, 47, 36, 55)] {
            self.add(relative, &format!("movrels_b{bits}"), ty, &[ty], Action::MoveRelative { source: true });
            self.add(relative + 2, &format!("movreld_b{bits}"), ty, &[ty], Action::MoveRelative { source: false });
            let mut change_exec = |opcode, name: &str, returns_old, combine| {
                let name = format!("{name}_{}exec_b{bits}", if returns_old { "save" } else { "wr" });
                self.add(opcode, &name, ty, &[ty], Action::ChangeExec { combine, returns_old });
            };
            for (opcode, (name, combine)) in (logic..).zip(LOGIC) {
                change_exec(opcode, name, true, combine);
            }
            change_exec(inverted, "andn1", true, |a, exec, _| !a & exec);
            change_exec(inverted + 1, "orn1", true, |a, exec, _| !a | exec);
            change_exec(inverted + 2, "andn1", false, |a, exec, _| !a & exec);
            change_exec(inverted + 3, "andn2", false, |a, exec, _| a & !exec);
        }
    }

    fn comparisons(&mut self) {
        for (encoding, first, stem) in [(Encoding::Sopk, 3, "cmpk"), (Encoding::Sopc, 0, "cmp")] {
            self.encoding = encoding;
            for (first, suffix, ty) in [(first, "i32", I32), (first + 6, "u32", U32)] {
                for (opcode, (name, orders)) in (first..).zip(RELATIONS) {
                    self.add(
                        opcode,
                        &format!("{stem}_{name}_{suffix}"),
                        Type::None,
                        &[ty, ty],
                        Action::Compare(orders),
                    );
                }
            }
        }
        for (opcode, (name, orders)) in (18..20).zip(RELATIONS) {
            self.add(opcode, &format!("cmp_{name}_u64"), Type::None, &[U64, U64], Action::Compare(orders));
        }
        self.compute(12, "bitcmp0_b32", Type::None, &[U32, U32], Scc::NonZero, |a, b, _| !a >> (b & 31) & 1);
        self.compute(13, "bitcmp1_b32", Type::None, &[U32, U32], Scc::NonZero, |a, b, _| a >> (b & 31) & 1);
        self.compute(14, "bitcmp0_b64", Type::None, &[U64, U32], Scc::NonZero, |a, b, _| !a >> (b & 63) & 1);
        self.compute(15, "bitcmp1_b64", Type::None, &[U64, U32], Scc::NonZero, |a, b, _| a >> (b & 63) & 1);
    }

    fn with_immediate(&mut self) {
        self.encoding = Encoding::Sopk;
        self.compute(0, "movk_i32", I32, &[I32], Scc::Kept, |k, _, _| k);
        self.compute(2, "cmovk_i32", I32, &[I32, I32], Scc::Kept, |old, k, scc| if scc { k } else { old });
        self.compute(15, "addk_i32", I32, &[I32, I32], Scc::Overflow, |old, k, _| old + k);
        self.compute(16, "mulk_i32", I32, &[I32, I32], Scc::Kept, |old, k, _| old * k);
        self.add(18, "getreg_b32", U32, &[], Action::GetRegister);
        self.add(19, "setreg_b32", Type::None, &[U32], Action::SetRegister);
        self.add(SETREG_LITERAL, "setreg_imm32_b32", Type::None, &[U32], Action::SetRegister);
        self.add(22, "call_b64", U64, &[], Action::Call);
        let counters = [("vs", Counter::Vs), ("vm", Counter::Vm), ("exp", Counter::Exp), ("lgkm", Counter::Lgkm)];
        for (opcode, (name, counter)) in (23..).zip(counters) {
            self.add(opcode, &format!("waitcnt_{name}cnt"), Type::None, &[U32], Action::WaitFor(counter));
        }
    }

    fn control(&mut self) {
        self.encoding = Encoding::Sopp;
        let rows = [
            (0, "nop", Action::Hint),
            (1, "endpgm", Action::End),
            (2, "branch", Action::Branch(Condition::Always)),
            (4, "cbranch_scc0", Action::Branch(Condition::Scc(false))),
            (5, "cbranch_scc1", Action::Branch(Condition::Scc(true))),
            (6, "cbranch_vccz", Action::Branch(Condition::VccIsZero(true))),
            (7, "cbranch_vccnz", Action::Branch(Condition::VccIsZero(false))),
            (8, "cbranch_execz", Action::Branch(Condition::ExecIsZero(true))),
            (9, "cbranch_execnz", Action::Branch(Condition::ExecIsZero(false))),
            (10, "barrier", Action::Barrier),
            (12, "waitcnt", Action::Wait),
            (14, "sleep", Action::Hint),
            (15, "setprio", Action::Hint),
            (16, "sendmsg", Action::Message),
            (31, "code_end", Action::CodeEnd),
            (32, "inst_prefetch", Action::Prefetch),
            (33, "clause", Action::Clause),
            (35, "waitcnt_depctr", Action::WaitDependencies),
            (36, "round_mode", Action::RoundMode),
            (37, "denorm_mode", Action::DenormalMode),
        ];
        for (opcode, name, action) in rows {
            self.add(opcode, name, Type::None, &[], action);
        }
    }
}

/// The one SOPK opcode that a literal follows.
pub const SETREG_LITERAL: u32 = 21;

/// The limits in the immediate of `s_waitcnt`, each with the value that means no wait.
pub fn wait_limits(immediate: u16) -> [(Counter, u32, u32); 3] {
    let part = |low, count| super::field(immediate.into(), low, count);
    [(Counter::Vm, part(0, 4) | part(14, 2) << 4, 63), (Counter::Exp, part(4, 3), 7), (Counter::Lgkm, part(8, 6), 63)]
}
