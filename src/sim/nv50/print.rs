//! Prints instructions in the syntax of envydis, so that the two can be compared row by row.

use std::fmt::{self, Display, Formatter};

use super::flags::test_name;
use super::instruction::*;

/// Joins the parts that are not empty with spaces.
macro_rules! text {
    ($($part:expr),+ $(,)?) => {
        [$($part.to_string()),+].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
}

fn word(present: bool, word: &str) -> &str {
    if present { word } else { "" }
}

fn signed_hex(value: i32) -> String {
    format!("{}{:#x}", word(value < 0, "-"), value.unsigned_abs())
}

fn rounding_name(rounding: Rounding) -> &'static str {
    ["rn", "rm", "rp", "rz"][rounding as usize]
}

fn lane_mask(lanes: u8) -> String {
    match lanes {
        0xf => String::new(),
        0 => "(lnone)".into(),
        _ => format!(
            "(l{})",
            (0..4).filter(|lane| lanes >> lane & 1 == 1).map(|lane| lane.to_string()).collect::<String>()
        ),
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", ["b", "u", "s", "f"][self.kind as usize], self.bits)
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Space::Constant(bank) => return write!(f, "c{bank}"),
            Space::Attribute => "a",
            Space::Primitive => "p",
            Space::Output => "o",
            Space::Varying => "v",
            Space::Shared => "s",
            Space::Local => "l",
        })
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Operand::None => Ok(()),
            Operand::Sink => f.write_str("#"),
            Operand::Register { number, bits } => {
                write!(f, "$r{number}{}{}", word(bits == 64, "d"), word(bits == 128, "q"))
            }
            Operand::Half(half) => write!(f, "$r{}{}", half / 2, ["l", "h"][usize::from(half & 1)]),
            Operand::Immediate(value) => write!(f, "{value:#x}"),
            Operand::Flags(number) => write!(f, "$c{number}"),
            Operand::Address(0) => f.write_str("0x0"),
            Operand::Address(number) => write!(f, "$a{number}"),
            Operand::Special(0) => f.write_str("$physid"),
            Operand::Special(1) => f.write_str("$clock"),
            Operand::Special(3) => f.write_str("$vstride"),
            Operand::Special(number @ 4..=7) => write!(f, "$pm{}", number - 4),
            Operand::Special(8) => f.write_str("$sampleid"),
            Operand::Special(number) => write!(f, "$sr{number}"),
            Operand::Global { slot, register } => write!(f, "g{slot}[$r{register}]"),
            Operand::Memory(Memory { space, base, offset, increment, .. }) => match (base, offset, increment) {
                (_, _, true) if offset < 0 => write!(f, "{space}[$a{base}--{:#x}]", -offset),
                (_, _, true) => write!(f, "{space}[$a{base}++{offset:#x}]"),
                (0, _, _) => write!(f, "{space}[{offset:#x}]"),
                (_, 0, _) => write!(f, "{space}[$a{base}]"),
                _ => write!(f, "{space}[$a{base}+{offset:#x}]"),
            },
        }
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let access = match self.operand {
            Operand::Memory(Memory { space: Space::Shared, access, .. }) => access.to_string(),
            _ => String::new(),
        };
        let modifiers = text!(word(self.negate, "neg"), word(self.absolute, "abs"), word(self.invert, "not"));
        f.write_str(&text!(modifiers, access, self.operand))
    }
}

impl Display for Texture {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = ["auto", "fetch", "bias", "lod", "size", "prep", "querylod", "csaa", "gather"];
        let mut registers = (u32::from(self.first)..).map(|number| format!("$r{number}"));
        let arguments: Vec<_> = registers.clone().take(self.arguments.into()).collect();
        let results = [1, 2, 4, 8]
            .map(|bit| if self.mask & bit != 0 { registers.next().unwrap_or_default() } else { "#".into() });
        f.write_str(&text!(
            format!("tex{}", names[self.op as usize]),
            word(self.cube, "cube"),
            if self.live { "live" } else { "all" },
            word(self.derivatives, "deriv"),
            results.join(":"),
            format!("$t{} $s{}", self.texture, self.sampler),
            arguments.join(":"),
            self.offsets.map(|offsets| offsets.map(signed_hex).join(" ")).unwrap_or_default(),
        ))
    }
}

impl Display for Control {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let hex = Operand::Immediate;
        f.write_str(&match *self {
            Control::Discard => text!("discard"),
            Control::Branch(target) => text!("bra", hex(target)),
            Control::BranchIndirect { limited } => text!("bra", word(limited, "lim")),
            Control::Call { target, limited } => text!("call", word(limited, "lim"), hex(target)),
            Control::PushReturn { target, limited } => text!("preret", word(limited, "lim"), hex(target)),
            Control::Return => text!("ret"),
            Control::PushBreak(target) => text!("breakaddr", hex(target)),
            Control::Break => text!("break"),
            Control::PushJoin(target) => text!("joinat", hex(target)),
            Control::QuadOn => text!("quadon"),
            Control::QuadPop => text!("quadpop"),
            Control::Barrier { arrive, wait, number, count } => {
                let count = count.map_or("all".into(), |count| hex(count).to_string());
                text!("bar", word(arrive, "inc"), word(wait, "wait"), hex(number.into()), count)
            }
            Control::Trap => text!("trap"),
            Control::Breakpoint => text!("brkpt"),
        })
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let predicate = match self.predicate.test {
            Predicate::ALWAYS => String::new(),
            Predicate::NEVER => "(never)".into(),
            test => format!("({} $c{})", test_name(test).unwrap_or("?"), self.predicate.flags),
        };
        f.write_str(&text!(["", "exit", "join"][self.marker as usize], predicate, self.operation()))
    }
}

impl Instruction {
    fn operation(&self) -> String {
        let [a, b, c] = self.sources;
        let (long, sat) = (self.form == Form::Long, word(self.saturate, "sat"));
        let out = text!(self.flags_out.map_or(Operand::None, Operand::Flags), self.destination);
        let sum_name = |sum| ["add", "sub", "subr", "addc"][sum as usize];
        let carry = |sum| if sum == Sum::AddCarry { Operand::Flags(self.predicate.flags) } else { Operand::None };
        let rounded = |rounding| word(long, rounding_name(rounding));
        match self.op {
            Op::Move { bits, lanes, special_unit } => {
                text!(lane_mask(lanes), "mov", word(special_unit, "sfu"), Type::raw(bits), out, a)
            }
            Op::Transfer => text!("mov", out, a),
            Op::ShiftAddress => text!("shl", out, a, b),
            Op::AddAddress => text!("add", out, a, b),
            Op::LoadAttribute { lanes } => text!(lane_mask(lanes), "ld b32", out, a),
            Op::LoadNear { lock } => text!("ld", word(lock, "lock"), out, access(a.operand), a.operand),
            Op::StoreNear { unlock } => text!("st", word(unlock, "unlock"), access(self.destination), out, a),
            Op::Load(access) => text!("ld", access, out, a),
            Op::Store(access) => text!("st", access, out, a),
            Op::Atomic(atomic, access) => {
                let name = ["add", "exch", "cas", "inc", "dec", "max", "min", "and", "or", "xor"][atomic as usize];
                let prefix = match atomic {
                    Atomic::Exchange | Atomic::CompareExchange => "",
                    _ if self.destination == Operand::None => "red",
                    _ => "ld",
                };
                text!(prefix, name, access, out, a, b, c)
            }
            Op::Vote { all } => text!("vote", if all { "all" } else { "any" }, out),
            Op::Sum(sum, bits) if long => text!(sum_name(sum), Type::raw(bits), sat, out, a, b, carry(sum)),
            Op::Sum(sum, bits) => text!(sum_name(sum), sat, Type::raw(bits), out, a, b, carry(sum)),
            Op::Multiply(Product { factors: [first, second], .. }) if first.bits == 16 => {
                text!("mul", out, first, a, second, b)
            }
            Op::Multiply(Product { factors, high }) => text!("mul", out, word(high, "high"), factors[0], a, b),
            Op::MultiplyAdd(sum, Product { factors, high }) => {
                text!(
                    sum_name(sum),
                    sat,
                    out,
                    "(mul",
                    word(high, "high"),
                    factors[0],
                    a,
                    format!("{b})"),
                    c,
                    carry(sum)
                )
            }
            Op::AbsoluteDifference(of) => text!("sad", out, of, a, b, c),
            Op::Compare(test, of) => {
                // Integers are never unordered, so their three bits together mean `always`.
                let test = if test == 7 && of.kind != Kind::Float { Predicate::ALWAYS } else { test };
                text!("set", out, test_name(test).unwrap_or("?"), of, a, b)
            }
            Op::Min(of) => text!("min", of, out, a, b),
            Op::Max(of) => text!("max", of, out, a, b),
            Op::ShiftLeft(of) => text!("shl", of, out, a, b),
            Op::ShiftRight(of) => text!("shr", of, out, a, b),
            Op::Logic(logic, bits) => text!(["and", "or", "xor", "mov2"][logic as usize], Type::raw(bits), out, a, b),
            Op::FloatAdd(rounding, of) => text!("add", sat, rounded(rounding), of, out, a, b),
            Op::FloatMultiply(rounding, of) => text!("mul", sat, rounded(rounding), of, out, a, b),
            Op::FloatMultiplyAdd => {
                text!(
                    "add",
                    sat,
                    "f32",
                    out,
                    word(a.negate, "neg"),
                    "(mul",
                    Source::from(a.operand),
                    format!("{b})"),
                    c
                )
            }
            Op::FusedMultiplyAdd(rounding) => text!("fma", rounded(rounding), "f64", out, a, b, c),
            Op::Select => text!("slct b32", out, a, b, "f32", c),
            Op::Function(function) => {
                text!(
                    ["rcp", "rsqrt", "lg2", "sin", "cos", "ex2", "presin", "preex2"][function as usize],
                    "f32",
                    sat,
                    out,
                    a
                )
            }
            Op::Convert(Conversion { to, from, rounding, whole }) => {
                let rounding = format!("{}{}", rounding.map_or("", rounding_name), word(whole, "i"));
                text!(
                    "cvt",
                    word(a.negate, "neg"),
                    word(a.absolute, "abs"),
                    sat,
                    rounding,
                    to,
                    out,
                    from,
                    Source::from(a.operand)
                )
            }
            Op::Quad(ops, lane) => {
                let lane = match lane {
                    QuadLane::Fixed(lane) => format!("l{lane}"),
                    QuadLane::Horizontal => "dx".into(),
                    QuadLane::Vertical => "dy".into(),
                };
                text!(
                    "quadop f32",
                    ops.map(|op| ["add", "subr", "sub", "mov2"][op as usize]).join(" "),
                    out,
                    lane,
                    a,
                    b
                )
            }
            Op::Interpolate { centroid, flat } => {
                text!("interp", out, word(centroid, "cent"), word(flat, "flat"), a, b)
            }
            Op::Texture(texture) => text!(texture),
            Op::Emit => text!("emit"),
            Op::Restart => text!("restart"),
            Op::Nop => text!("nop"),
            Op::PerformanceEvent => text!("pmevent", a),
            Op::Control(control) => text!(control, a),
        }
    }
}

fn access(operand: Operand) -> Type {
    if let Operand::Memory(memory) = operand { memory.access } else { Type::B32 }
}
