//! The operators on other types than words: integers of 8, 16 and 64 bits, halves, doubles and packed vectors. Each is a
//! function that makes its operands of words, and a word of its result.

use super::operators::{Need, Operator};

#[derive(Clone, Copy)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
}

pub const WORD: Integer = Integer { name: "%uint", bits: 32 };
pub const LONG: Integer = Integer { name: "%ulong", bits: 64 };
pub const OTHER_INTEGERS: [Integer; 3] =
    [Integer { name: "%uchar", bits: 8 }, Integer { name: "%ushort", bits: 16 }, LONG];

impl Integer {
    /// The instruction that makes one of two words.
    pub fn of(self, low: &str, high: &str) -> String {
        match self.bits {
            64 => format!("Bitcast %ulong (CompositeConstruct %uvec2 {low} {high})"),
            32 => format!("CopyObject %uint {low}"),
            _ => format!("UConvert {} {low}", self.name),
        }
    }

    pub fn constant(self, bits: u64) -> String {
        let (bits, name) = (bits & self.mask(), self.name);
        let high = if self.bits == 64 { (bits >> 32).to_string() } else { String::new() };
        format!("(Constant {name} {} {high})", bits as u32)
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    /// The instruction that makes a word of `$r`, as [`Integer::word`] does.
    fn to_word(self) -> String {
        let half = |index| format!("(CompositeExtract %uint (Bitcast %uvec2 $r) {index})");
        if self.bits == 64 { format!("BitwiseXor %uint {} {}", half(0), half(1)) } else { "SConvert %uint $r".into() }
    }

    fn word(self, bits: u64) -> u32 {
        if self.bits == 64 { (bits >> 32) as u32 ^ bits as u32 } else { self.signed(bits) as u32 }
    }
}

/// TGSI's forms of some of the instructions below, on 64 bits. `$x` to `$z` are the operands, and `$r` is the result.
const IN_TGSI: [(&str, &str); 34] = [
    ("IAdd @", "U64ADD $r, $x, $y"),
    ("ISub @", "U64ADD $r, $x, -$y"),
    ("IMul @", "U64MUL $r, $x, $y"),
    ("SNegate @", "I64NEG $r, $x"),
    ("UDiv @", "U64DIV $r, $x, $d"),
    ("UMod @", "U64MOD $r, $x, $d"),
    ("SDiv @", "I64DIV $r, $x, $d"),
    ("SRem @", "I64MOD $r, $x, $d"),
    ("ExtInst @ %glsl UMin", "U64MIN $r, $x, $y"),
    ("ExtInst @ %glsl UMax", "U64MAX $r, $x, $y"),
    ("ExtInst @ %glsl SMin", "I64MIN $r, $x, $y"),
    ("ExtInst @ %glsl SMax", "I64MAX $r, $x, $y"),
    ("ExtInst @ %glsl SAbs", "I64ABS $r, $x"),
    ("ShiftLeftLogical @", "U64SHL $r, $x, $1"),
    ("ShiftRightLogical @", "U64SHR $r, $x, $1"),
    ("ShiftRightArithmetic @", "I64SHR $r, $x, $1"),
    ("Select @ (ULessThan", "U64SLT @, $x, $y; NOT $r, $x; UCMP $r, @, $x, $y"),
    ("Select @ (SGreaterThanEqual", "I64SGE @, $x, $y; UCMP $r, @, $d, $x"),
    ("FAdd @", "DADD $r, $x, $y"),
    ("FSub @", "DADD $r, $x, -$y"),
    ("FMul @ $x", "DMUL $r, $x, $y"),
    ("FMul @ (FNegate", "DMUL $r, -$x, |$y|"),
    ("ExtInst @ %glsl Fma", "DFMA_PRECISE $r, $x, $y, $z"),
    ("ExtInst @ %glsl FMin", "DMIN $r, $x, $y"),
    ("ExtInst @ %glsl FMax", "DMAX $r, $x, $y"),
    ("ExtInst @ %glsl Floor", "DFLR $r, $x"),
    ("ExtInst @ %glsl RoundEven", "DROUND $r, $x"),
    ("ExtInst @ %glsl Fract", "DFRAC $r, $x"),
    ("Select @ (FOrdLessThan", "DSLT @, $x, $y; DNEG $r, $x; UCMP $r, @, $z, $x"),
    ("FDiv @", "DDIV $r, $x, $y"),
    ("ExtInst @ %glsl Sqrt", "DSQRT $r, |$x|"),
    ("ConvertSToF @", "DMUL $r, $x, $y; D2I64 $r, $x; I642D $r, $x"),
    ("ConvertUToF @", "D2U TEMP[0].x, |$x|; U2D $r, TEMP[0].x"),
    ("ExtInst @ %glsl Ldexp", "DLDEXP $r, $x, #4294967276"),
];
const WORD_OF_RESULT: &str = "XOR @, TEMP[0].x, TEMP[0].y";

/// `instruction` as TGSI between two others, or nothing if it has no such form. The result takes the place of `$x`.
fn in_tgsi(before: &str, instruction: &str, after: &str) -> String {
    const REGISTERS: [(&str, &str); 5] = [
        ("$r", "TEMP[0].xy"),
        ("$x", "TEMP[0].xyxy"),
        ("$y", "TEMP[0].zwzw"),
        ("$z", "TEMP[1].xyxy"),
        ("$d", "TEMP[1].zwzw"),
    ];
    let Some((_, form)) = IN_TGSI.iter().find(|(start, _)| instruction.starts_with(start)) else {
        return String::new();
    };
    REGISTERS.iter().fold(format!("{before}; {form}; {after}"), |text, (name, register)| text.replace(name, register))
}

pub fn operators() -> impl Iterator<Item = Operator> {
    OTHER_INTEGERS.into_iter().flat_map(integers).chain(halves()).chain(doubles()).chain(dots())
}

/// Of the width, and of the two operands as unsigned and as signed.
type OnIntegers = fn(u32, [i128; 4]) -> i128;

/// `@` is the type, `$count` a count below its width, and `$d` a divisor: `$y`, but neither zero nor minus one.
const ON_INTEGERS: [(&str, OnIntegers); 24] = [
    ("IAdd @ $x $y", |_, [x, y, ..]| x + y),
    ("ISub @ $x $y", |_, [x, y, ..]| x - y),
    ("IMul @ $x $y", |_, [.., x, y]| x * y),
    ("SNegate @ $x", |_, [x, ..]| -x),
    ("Not @ (BitwiseAnd @ $x $y)", |_, [x, y, ..]| !(x & y)),
    ("BitwiseXor @ $x $y", |_, [x, y, ..]| x ^ y),
    ("UDiv @ $x $d", |_, [x, y, ..]| x / (y & !1 | 2)),
    ("UMod @ $x $d", |_, [x, y, ..]| x % (y & !1 | 2)),
    ("SDiv @ $x $d", |_, [.., x, y]| x / (y & !1 | 2)),
    ("SRem @ $x $d", |_, [.., x, y]| x % (y & !1 | 2)),
    ("ExtInst @ %glsl UMin $x $y", |_, [x, y, ..]| x.min(y)),
    ("ExtInst @ %glsl UMax $x $y", |_, [x, y, ..]| x.max(y)),
    ("ExtInst @ %glsl SMin $x $y", |_, [.., x, y]| x.min(y)),
    ("ExtInst @ %glsl SMax $x $y", |_, [.., x, y]| x.max(y)),
    ("ExtInst @ %glsl SAbs $x", |_, [.., x, _]| x.abs()),
    ("ShiftLeftLogical @ $x $count", |bits, [x, y, ..]| x << (y as u32 % bits)),
    ("ShiftRightLogical @ $x $count", |bits, [x, y, ..]| x >> (y as u32 % bits)),
    ("ShiftRightArithmetic @ $x $count", |bits, [_, y, x, _]| x >> (y as u32 % bits)),
    ("Select @ (ULessThan %bool $x $y) (Not @ $x) $y", |_, [x, y, ..]| if x < y { !x } else { y }),
    ("Select @ (SGreaterThanEqual %bool $x $y) $d $x", |_, [.., x, y]| if x >= y { y & !1 | 2 } else { x }),
    ("CompositeExtract @ (UMulExtended (TypeStruct @ @) $x $y) 1", |bits, [x, y, ..]| {
        ((x as u128 * y as u128) >> bits) as i128
    }),
    ("CompositeExtract @ (SMulExtended (TypeStruct @ @) $x $y) 1", |bits, [.., x, y]| (x * y) >> bits),
    ("BitCount @ $x", |_, [x, ..]| x.count_ones().into()),
    ("BitReverse @ $x", |bits, [x, ..]| ((x as u64).reverse_bits() >> (64 - bits)).into()),
];

fn integers(ty: Integer) -> [Operator; ON_INTEGERS.len()] {
    let (name, is_wide) = (ty.name, ty.bits == 64);
    let (x, y) = (ty.of("$0", "$2"), ty.of("$1", "$3"));
    let (even, two, last_bit) = (ty.constant(!1), ty.constant(2), ty.bits - 1);
    ON_INTEGERS.map(|(instruction, on_host)| {
        let body = format!(
            "$x = {x}; $y = {y}; $d = BitwiseOr {name} (BitwiseAnd {name} $y {even}) {two}
            $count = BitwiseAnd %uint $1 #{last_bit}; $r = {}; ReturnValue ({})",
            instruction.replace('@', name),
            ty.to_word()
        );
        let operands = "MOV TEMP[0].x, $0; MOV TEMP[0].y, $2; MOV TEMP[0].z, $1; MOV TEMP[0].w, $3;
            AND TEMP[1].z, $1, #4294967294; OR TEMP[1].z, TEMP[1].z, #2; MOV TEMP[1].w, $3";
        let tgsi = if is_wide { in_tgsi(operands, instruction, WORD_OF_RESULT) } else { String::new() };
        Operator::function(&[Need::OtherWidths], if is_wide { "wwwww" } else { "www" }, body, move |[a, b, c, d]| {
            let [x, y] = [(a, c), (b, d)].map(|(low, high)| (u64::from(high) << 32 | u64::from(low)) & ty.mask());
            ty.word(on_host(ty.bits, [x.into(), y.into(), ty.signed(x).into(), ty.signed(y).into()]) as u64)
        })
        .with_tgsi(tgsi)
    })
}

type OnFloats = fn([f64; 3]) -> f64;

/// Those that never round a half's small operands, and that round a double's correctly. `?` is the type of a test.
const ON_FLOATS: [(&str, OnFloats); 13] = [
    ("FAdd @ $x $y", |[x, y, _]| x + y),
    ("FSub @ $x $y", |[x, y, _]| x - y),
    ("FMul @ $x $y", |[x, y, _]| x * y),
    ("FMul @ (FNegate @ $x) (ExtInst @ %glsl FAbs $y)", |[x, y, _]| -x * y.abs()),
    ("ExtInst @ %glsl Fma $x $y $z [NoContraction]", |[x, y, z]| x.mul_add(y, z)),
    ("ExtInst @ %glsl FMin $x $y", |[x, y, _]| x.min(y)),
    ("ExtInst @ %glsl FMax $x $y", |[x, y, _]| x.max(y)),
    ("ExtInst @ %glsl Floor $x", |[x, ..]| x.floor()),
    ("ExtInst @ %glsl Ceil $x", |[x, ..]| x.ceil()),
    ("ExtInst @ %glsl Trunc $x", |[x, ..]| x.trunc()),
    ("ExtInst @ %glsl RoundEven $x", |[x, ..]| x.round_ties_even()),
    ("ExtInst @ %glsl Fract $x", |[x, ..]| x - x.floor()),
    ("Select @ (FOrdLessThan ? $x $y) $z (FNegate @ $x)", |[x, y, z]| if x < y { z } else { -x }),
];

/// On vectors of two, which a chip may pack.
fn halves() -> [Operator; ON_FLOATS.len()] {
    ON_FLOATS.map(|(instruction, on_host)| {
        let vector = |first, second| format!("FConvert %hvec2 (CompositeConstruct %vec2 ${first} ${second})");
        let body = format!(
            "$x = {}; $y = {}; $z = {}; $r = {}; $wide = FConvert %vec2 $r
            $both = Dot %float $wide (CompositeConstruct %vec2 #4.0 #1024.0); ReturnValue (ConvertFToS %uint $both)",
            vector(0, 1),
            vector(1, 2),
            vector(2, 0),
            instruction.replace('@', "%hvec2").replace('?', "(TypeVector %bool 2)")
        );
        Operator::function(&[Need::OtherWidths], "wsss", body, move |[a, b, c, _]| {
            let [x, y, z] = [a, b, c].map(|bits| f32::from_bits(bits).into());
            (on_host([x, y, z]) * 4.0 + on_host([y, z, x]) * 1024.0) as i32 as u32
        })
    })
}

/// Those that may be a bit off, or that pass through another type. They are compared as 32-bit floats.
const ON_DOUBLES: [(&str, OnFloats); 6] = [
    ("FDiv @ $x $y", |[x, y, _]| x / y),
    ("ExtInst @ %glsl Sqrt (ExtInst @ %glsl FAbs $x)", |[x, ..]| x.abs().sqrt()),
    ("ExtInst @ %glsl InverseSqrt (ExtInst @ %glsl FAbs $x)", |[x, ..]| 1.0 / x.abs().sqrt()),
    ("ConvertSToF @ (ConvertFToS %ulong (FMul @ $x $y))", |[x, y, _]| (x * y) as i64 as f64),
    ("ConvertUToF @ (ConvertFToU %uint (ExtInst @ %glsl FAbs $x))", |[x, ..]| f64::from(x.abs() as u32)),
    ("ExtInst @ %glsl Ldexp $x #4294967276", |[x, ..]| x / f64::from(1 << 20)),
];

/// Each operand is an odd number of thousandths. A zero's sign is the compiler's to choose.
fn doubles() -> impl Iterator<Item = Operator> {
    const STEP: f64 = 0.001;
    let (low, high) = (STEP.to_bits() as u32, STEP.to_bits() >> 32);
    let step = format!("(Constant %double {low} {high})");
    let all = ON_FLOATS.map(|row| (row, true)).into_iter().chain(ON_DOUBLES.map(|row| (row, false)));
    all.map(move |((instruction, on_host), is_exact)| {
        let [x, y, z] = [0, 1, 2]
            .map(|at| format!("FMul %double (ConvertSToF %double (BitwiseOr %uint ${at} #1)) {step} [NoContraction]"));
        let body = format!(
            "$x = {x}; $y = {y}; $z = {z}; $r = {}
            ReturnValue (Select %uint (FOrdEqual %bool $r (ConstantNull %double)) #0 ({}))",
            instruction.replace('@', "%double").replace('?', "%bool"),
            if is_exact { LONG.to_word() } else { "Bitcast %uint (FConvert %float $r)".into() }
        );
        let operands = [("TEMP[0].xy", "$x"), ("TEMP[0].zw", "$y"), ("TEMP[1].xy", "$z")].into_iter().zip(0..).fold(
            format!("MOV TEMP[1].z, #{low}; MOV TEMP[1].w, #{high}"),
            |text, ((written, read), at)| {
                format!("{text}; OR @, ${at}, #1; I2D {written}, @; DMUL_PRECISE {written}, {read}, $d")
            },
        );
        let word = if is_exact { WORD_OF_RESULT } else { "D2F TEMP[1].x, $x; MOV @, TEMP[1].x" };
        let tgsi =
            in_tgsi(&operands, instruction, &format!("{word}; DSEQ TEMP[0].x, $x, #0; UCMP @, TEMP[0].x, #0, @"));
        Operator::function(&[Need::Doubles], "wwww", body, move |[a, b, c, _]| {
            match on_host([a, b, c].map(|word| f64::from(word as i32 | 1) * STEP)) {
                0.0 => 0,
                result if is_exact => LONG.word(result.to_bits()),
                result => (result as f32).to_bits(),
            }
        })
        .with_tgsi(tgsi)
    })
}

fn dots() -> impl Iterator<Item = Operator> {
    let [byte, half, _] = OTHER_INTEGERS;
    let signs = [("UDot", [false, false]), ("SDot", [true, true]), ("SUDot", [true, false])];
    let forms =
        signs.into_iter().flat_map(move |signs| [(signs, byte, false), (signs, byte, true), (signs, half, false)]);
    forms.map(|((opcode, signs), ty, saturates)| {
        let result = match ty.bits {
            _ if saturates => format!("{opcode}AccSat %uint $0 $1 $2 0"),
            8 => format!("IAdd %uint ({opcode} %uint $0 $1 0) $2"),
            _ => format!("IAdd %uint ({opcode} %uint (Bitcast %usvec2 $0) (Bitcast %usvec2 $1)) $2"),
        };
        Operator::function(&[Need::OtherWidths], "wwww", format!("ReturnValue ({result})"), move |[a, b, c, _]| {
            let part = |bits: u32, is_signed| {
                if is_signed { ty.signed(bits.into()) } else { (u64::from(bits) & ty.mask()) as i64 }
            };
            let product = |shift: u32| part(a >> shift, signs[0]) * part(b >> shift, signs[1]);
            let dot = (0..32).step_by(ty.bits as usize).map(product).sum::<i64>() as u32;
            match signs[0] {
                _ if !saturates => dot.wrapping_add(c),
                true => (dot as i32).saturating_add(c as i32) as u32,
                false => dot.saturating_add(c),
            }
        })
    })
}
