//! Each operation of a random program: how the two languages write it, and what it computes.
//!
//! Operands are kept to what the languages define. Floats stay exact under any contraction or reassociation: at level 0
//! they are halves from -4 to 4, and each of the two levels above may add or multiply those of the level below.

pub struct Operator {
    pub name: &'static str,
    /// A letter for the result, then one for each operand: `w`ord, `b`oolean, `F`loat of the result's level, `f`loat
    /// of the level below, or `s`mall float of level 0.
    pub letters: &'static [u8],
    pub need: Need,
    /// An instruction for the test assembler. `$0` to `$3` are the operands.
    spirv: &'static str,
    /// Instructions between semicolons, where `@` is the result and `#n` a constant. Empty if TGSI has no such thing.
    tgsi: &'static str,
    pub evaluate: fn([u32; 4]) -> u32,
}

/// What not every chip or stage has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    Votes,
    OtherWidths,
    Derivatives,
}

fn fill(template: &str, operands: &[String]) -> String {
    let put = |text: String, (index, operand): (usize, &String)| text.replace(&format!("${index}"), operand);
    operands.iter().enumerate().fold(template.to_owned(), put)
}

impl Operator {
    pub fn named(name: &str) -> &'static Operator {
        OPERATORS.iter().find(|operator| operator.name == name).expect("a name from the table")
    }

    pub fn is_in_tgsi(&self) -> bool {
        !self.tgsi.is_empty()
    }

    pub fn spirv(&self, operands: &[String]) -> String {
        fill(self.spirv, operands)
    }

    pub fn tgsi(&self, result: &str, operands: &[String]) -> String {
        fill(self.tgsi, operands).replace('@', result)
    }
}

fn mask(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

fn f(bits: u32) -> f32 {
    f32::from_bits(bits)
}

fn bits(value: f32) -> u32 {
    value.to_bits()
}

fn i(word: u32) -> i32 {
    word as i32
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn fold(wide: u64) -> u32 {
    (wide >> 32) as u32 ^ wide as u32
}

/// Any field, the empty one and the whole word included, as an offset and a width.
fn field(offset: u32, width: u32) -> (u32, u32) {
    (offset & 31, (width & 63).min(32 - (offset & 31)))
}

fn field_mask((offset, width): (u32, u32)) -> u32 {
    !u32::MAX.unbounded_shl(width) << offset
}

fn signed_field(word: u32, (offset, width): (u32, u32)) -> u32 {
    if width == 0 { 0 } else { (i(word << (32 - offset - width)) >> (32 - width)) as u32 }
}

/// Neither zero nor minus one.
fn divisor(word: u32) -> i32 {
    i(word & !1 | 2)
}

macro_rules! operators {
    ($($need:ident $name:ident $letters:literal $spirv:expr, $tgsi:expr, |$($operand:ident),*| $value:expr;)*) => {
        pub static OPERATORS: &[Operator] = &[$(Operator {
            name: stringify!($name),
            letters: $letters.as_bytes(),
            need: Need::$need,
            spirv: $spirv,
            tgsi: $tgsi,
            evaluate: |[$($operand,)* ..]| $value,
        }),*];
    };
}

/// The offset and the width that [`field`] makes of operands 1 and 2.
macro_rules! spirv_field {
    ($before:literal) => {
        concat!(
            $before,
            " (BitwiseAnd %uint $1 #31)",
            " (ExtInst %uint %glsl UMin (BitwiseAnd %uint $2 #63) (ISub %uint #32 (BitwiseAnd %uint $1 #31)))"
        )
    };
}

macro_rules! tgsi_field {
    ($last:literal) => {
        concat!("AND TEMP[0].x, $1, #31; AND TEMP[0].y, $2, #63; UADD @, -TEMP[0].x, #32; UMIN @, @, TEMP[0].y;", $last)
    };
}

/// An operation on two 64-bit operands, each made of two words, whose halves are then joined as by [`fold`].
macro_rules! wide {
    ($op:literal, $second:expr) => {
        concat!(
            "Bitcast %uint (FunctionCall %uint %fold (",
            $op,
            " (Bitcast %ulong (CompositeConstruct %uvec2 $0 $1)) ",
            $second,
            "))"
        )
    };
    ($op:literal) => {
        wide!($op, "(Bitcast %ulong (CompositeConstruct %uvec2 $2 $3))")
    };
}

/// An operation on the low halves of two words.
macro_rules! narrow {
    ($widen:literal, $op:literal) => {
        concat!($widen, " %uint (", $op, " (UConvert %ushort $0) (UConvert %ushort $1))")
    };
}

operators! {
    Nothing add "www" "IAdd %uint $0 $1", "UADD @, $0, $1", |a, b| a.wrapping_add(b);
    Nothing sub "www" "ISub %uint $0 $1", "UADD @, $0, -$1", |a, b| a.wrapping_sub(b);
    Nothing mul "www" "IMul %uint $0 $1", "UMUL @, $0, $1", |a, b| a.wrapping_mul(b);
    Nothing mad "wwww" "IAdd %uint (IMul %uint $0 $1) $2", "UMAD @, $0, $1, $2", |a, b, c| a.wrapping_mul(b).wrapping_add(c);
    Nothing and "www" "BitwiseAnd %uint $0 $1", "AND @, $0, $1", |a, b| a & b;
    Nothing or "www" "BitwiseOr %uint $0 $1", "OR @, $0, $1", |a, b| a | b;
    Nothing xor "www" "BitwiseXor %uint $0 $1", "XOR @, $0, $1", |a, b| a ^ b;
    Nothing not "ww" "Not %uint $0", "NOT @, $0", |a| !a;
    Nothing neg "ww" "SNegate %uint $0", "INEG @, $0", |a| a.wrapping_neg();
    Nothing shl "www" "ShiftLeftLogical %uint $0 $1", "SHL @, $0, $1", |a, b| a.wrapping_shl(b);
    Nothing shr "www" "ShiftRightLogical %uint $0 $1", "USHR @, $0, $1", |a, b| a.wrapping_shr(b);
    Nothing sar "www" "ShiftRightArithmetic %uint $0 $1", "ISHR @, $0, $1", |a, b| i(a).wrapping_shr(b) as u32;
    Nothing low24 "ww" "BitwiseAnd %uint $0 #16777215", "AND @, $0, #16777215", |a| a & 0xff_ffff;
    Nothing low16 "ww" "BitwiseAnd %uint $0 #65535", "AND @, $0, #65535", |a| a & 0xffff;
    Nothing umin "www" "ExtInst %uint %glsl UMin $0 $1", "UMIN @, $0, $1", |a, b| a.min(b);
    Nothing umax "www" "ExtInst %uint %glsl UMax $0 $1", "UMAX @, $0, $1", |a, b| a.max(b);
    Nothing imin "www" "ExtInst %uint %glsl SMin $0 $1", "IMIN @, $0, $1", |a, b| i(a).min(i(b)) as u32;
    Nothing imax "www" "ExtInst %uint %glsl SMax $0 $1", "IMAX @, $0, $1", |a, b| i(a).max(i(b)) as u32;
    Nothing iabs "ww" "ExtInst %uint %glsl SAbs $0", "IABS @, $0", |a| i(a).unsigned_abs();
    Nothing isign "ww" "ExtInst %uint %glsl SSign $0", "ISSG @, $0", |a| i(a).signum() as u32;
    Nothing udiv "www" "UDiv %uint $0 $1", "UDIV @, $0, $1", |a, b| a.checked_div(b).unwrap_or(u32::MAX);
    Nothing urem "www" "UMod %uint $0 $1", "UMOD @, $0, $1", |a, b| a.checked_rem(b).unwrap_or(u32::MAX);
    Nothing idiv "www" "SDiv %uint $0 (BitwiseOr %uint (BitwiseAnd %uint $1 #4294967294) #2)",
        "AND @, $1, #4294967294; OR @, @, #2; IDIV @, $0, @", |a, b| (i(a) / divisor(b)) as u32;
    Nothing irem "www" "SRem %uint $0 (BitwiseOr %uint (BitwiseAnd %uint $1 #4294967294) #2)",
        "AND @, $1, #4294967294; OR @, @, #2; MOD @, $0, @", |a, b| (i(a) % divisor(b)) as u32;
    Nothing umulhi "www" "CompositeExtract %uint (UMulExtended %two $0 $1) 1", "UMUL_HI @, $0, $1",
        |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32;
    Nothing imulhi "www" "CompositeExtract %uint (SMulExtended %two $0 $1) 1", "IMUL_HI @, $0, $1",
        |a, b| ((i64::from(i(a)) * i64::from(i(b))) >> 32) as u32;
    Nothing carry "www" "CompositeExtract %uint (IAddCarry %two $0 $1) 1", "", |a, b| a.overflowing_add(b).1.into();
    Nothing count "ww" "BitCount %uint $0", "POPC @, $0", |a| a.count_ones();
    Nothing reverse "ww" "BitReverse %uint $0", "BREV @, $0", |a| a.reverse_bits();
    Nothing lsb "ww" "ExtInst %uint %glsl FindILsb $0", "LSB @, $0", |a| a.trailing_zeros() | mask(a == 0);
    Nothing umsb "ww" "ExtInst %uint %glsl FindUMsb $0", "UMSB @, $0", |a| 31u32.wrapping_sub(a.leading_zeros());
    Nothing imsb "ww" "ExtInst %uint %glsl FindSMsb $0", "IMSB @, $0",
        |a| 31u32.wrapping_sub((a ^ mask(i(a) < 0)).leading_zeros());
    Nothing ubfe "wwww" spirv_field!("BitFieldUExtract %uint $0"), tgsi_field!("UBFE @, $0, TEMP[0].x, @"),
        |a, b, c| (a & field_mask(field(b, c))) >> (b & 31);
    Nothing ibfe "wwww" spirv_field!("BitFieldSExtract %uint $0"), tgsi_field!("IBFE @, $0, TEMP[0].x, @"),
        |a, b, c| signed_field(a, field(b, c));
    Nothing bfi "wwwww" spirv_field!("BitFieldInsert %uint $0 $3"), tgsi_field!("BFI @, $0, $3, TEMP[0].x, @"),
        |a, b, c, d| a & !field_mask(field(b, c)) | d << (b & 31) & field_mask(field(b, c));
    Nothing select "wbww" "Select %uint $0 $1 $2", "UCMP @, $0, $1, $2", |a, b, c| if a != 0 { b } else { c };
    Nothing flag "wb" "Select %uint $0 #1 #0", "AND @, $0, #1", |a| a & 1;
    Nothing mask "wb" "Select %uint $0 #4294967295 #0", "MOV @, $0", |a| a;
    Nothing scaled "wF" "ConvertFToS %uint (FMul %float $0 #16.0)", "MUL @, $0, #16.0; F2I @, @",
        |a| (f(a) * 16.0) as i32 as u32;
    Nothing to_int "wF" "ConvertFToS %uint $0", "F2I @, $0", |a| f(a) as i32 as u32;
    Nothing to_uint "wF" "ConvertFToU %uint (ExtInst %float %glsl FAbs $0)", "F2U @, |$0|", |a| f(a).abs() as u32;

    Nothing eq "bww" "IEqual %bool $0 $1", "USEQ @, $0, $1", |a, b| mask(a == b);
    Nothing ne "bww" "INotEqual %bool $0 $1", "USNE @, $0, $1", |a, b| mask(a != b);
    Nothing ult "bww" "ULessThan %bool $0 $1", "USLT @, $0, $1", |a, b| mask(a < b);
    Nothing ule "bww" "ULessThanEqual %bool $0 $1", "USGE @, $1, $0", |a, b| mask(a <= b);
    Nothing ugt "bww" "UGreaterThan %bool $0 $1", "USLT @, $1, $0", |a, b| mask(a > b);
    Nothing uge "bww" "UGreaterThanEqual %bool $0 $1", "USGE @, $0, $1", |a, b| mask(a >= b);
    Nothing ilt "bww" "SLessThan %bool $0 $1", "ISLT @, $0, $1", |a, b| mask(i(a) < i(b));
    Nothing ile "bww" "SLessThanEqual %bool $0 $1", "ISGE @, $1, $0", |a, b| mask(i(a) <= i(b));
    Nothing igt "bww" "SGreaterThan %bool $0 $1", "ISLT @, $1, $0", |a, b| mask(i(a) > i(b));
    Nothing ige "bww" "SGreaterThanEqual %bool $0 $1", "ISGE @, $0, $1", |a, b| mask(i(a) >= i(b));
    Nothing odd "bw" "INotEqual %bool (BitwiseAnd %uint $0 #1) #0", "AND @, $0, #1; USNE @, @, #0", |a| mask(a & 1 != 0);
    Nothing rare "bw" "IEqual %bool (BitwiseAnd %uint $0 #6) #2", "AND @, $0, #6; USEQ @, @, #2", |a| mask(a & 6 == 2);
    Nothing both "bbb" "LogicalAnd %bool $0 $1", "AND @, $0, $1", |a, b| a & b;
    Nothing either "bbb" "LogicalOr %bool $0 $1", "OR @, $0, $1", |a, b| a | b;
    Nothing differ "bbb" "LogicalNotEqual %bool $0 $1", "XOR @, $0, $1", |a, b| a ^ b;
    Nothing agree "bbb" "LogicalEqual %bool $0 $1", "USEQ @, $0, $1", |a, b| !(a ^ b);
    Nothing deny "bb" "LogicalNot %bool $0", "NOT @, $0", |a| !a;
    Nothing bselect "bbbb" "Select %bool $0 $1 $2", "UCMP @, $0, $1, $2", |a, b, c| a & b | !a & c;
    Nothing flt "bFF" "FOrdLessThan %bool $0 $1", "FSLT @, $0, $1", |a, b| mask(f(a) < f(b));
    Nothing fge "bFF" "FUnordGreaterThanEqual %bool $0 $1", "FSGE @, $0, $1", |a, b| mask(f(a) >= f(b));
    Nothing feq "bFF" "FOrdEqual %bool $0 $1", "FSEQ @, $0, $1", |a, b| mask(f(a) == f(b));
    Nothing fne "bFF" "FOrdNotEqual %bool $0 $1", "FSNE @, $0, $1", |a, b| mask(f(a) != f(b));

    Nothing from_int "Fw" "FMul %float (ConvertSToF %float (ShiftRightArithmetic %uint $0 #28)) #0.5",
        "ISHR @, $0, #28; I2F @, @; MUL @, @, #0.5", |a| bits((i(a) >> 28) as f32 * 0.5);
    Nothing from_uint "Fw" "ConvertUToF %float (BitwiseAnd %uint $0 #3)", "AND @, $0, #3; U2F @, @", |a| bits((a & 3) as f32);
    Nothing from_bool "Fb" "Select %float $0 #1.0 #0.0", "AND @, $0, #1.0", |a| a & bits(1.0);
    Nothing fadd "Fff" "FAdd %float $0 $1", "ADD @, $0, $1", |a, b| bits(f(a) + f(b));
    Nothing fsub "Fff" "FSub %float $0 $1", "ADD @, $0, -$1", |a, b| bits(f(a) - f(b));
    Nothing fmul "Fff" "FMul %float $0 $1", "MUL @, $0, $1", |a, b| bits(f(a) * f(b));
    Nothing fmad "Ffff" "FAdd %float (FMul %float $0 $1) $2", "MAD @, $0, $1, $2", |a, b, c| bits(f(a) * f(b) + f(c));
    Nothing fma "Ffff" "ExtInst %float %glsl Fma $0 $1 $2", "FMA @, $0, $1, $2", |a, b, c| bits(f(a) * f(b) + f(c));
    Nothing fmsb "Ffff" "FSub %float $2 (FMul %float $0 $1)", "MAD @, -$0, $1, $2", |a, b, c| bits(f(c) - f(a) * f(b));
    Nothing mix "Ffff" "ExtInst %float %glsl FMix $0 $1 $2", "LRP @, $2, $1, $0",
        |a, b, c| bits(f(a) + f(c) * (f(b) - f(a)));
    Nothing fneg "FF" "FNegate %float $0", "MOV @, -$0", |a| bits(-f(a));
    Nothing fabs "FF" "ExtInst %float %glsl FAbs $0", "MOV @, |$0|", |a| bits(f(a).abs());
    Nothing fmin "FFF" "ExtInst %float %glsl FMin $0 $1", "MIN @, $0, $1", |a, b| bits(f(a).min(f(b)));
    Nothing fmax "FFF" "ExtInst %float %glsl FMax $0 $1", "MAX @, $0, $1", |a, b| bits(f(a).max(f(b)));
    Nothing sat "FF" "ExtInst %float %glsl FClamp $0 #0.0 #1.0", "MOV_SAT @, $0", |a| bits(f(a).clamp(0.0, 1.0));
    Nothing floor "FF" "ExtInst %float %glsl Floor $0", "FLR @, $0", |a| bits(f(a).floor());
    Nothing ceil "FF" "ExtInst %float %glsl Ceil $0", "CEIL @, $0", |a| bits(f(a).ceil());
    Nothing trunc "FF" "ExtInst %float %glsl Trunc $0", "TRUNC @, $0", |a| bits(f(a).trunc());
    Nothing round "FF" "ExtInst %float %glsl RoundEven $0", "ROUND @, $0", |a| bits(f(a).round_ties_even());
    Nothing fract "FF" "ExtInst %float %glsl Fract $0", "FRC @, $0", |a| bits(f(a) - f(a).floor());
    Nothing fsign "FF" "ExtInst %float %glsl FSign $0", "SSG @, $0", |a| if f(a) == 0.0 { 0 } else { bits(f(a).signum()) };
    Nothing step "FFF" "ExtInst %float %glsl Step $0 $1", "SGE @, $1, $0", |a, b| mask(f(b) >= f(a)) & bits(1.0);
    Nothing fselect "FbFF" "Select %float $0 $1 $2", "UCMP @, $0, $1, $2", |a, b, c| a & b | !a & c;
    Nothing by_sign "FFFF" "Select %float (FOrdLessThan %bool $0 #0.0) $1 $2", "CMP @, $0, $1, $2",
        |a, b, c| if f(a) < 0.0 { b } else { c };
    Nothing packed "Fss" "CompositeExtract %float (ExtInst %vec2 %glsl UnpackHalf2x16 \
        (ExtInst %uint %glsl PackHalf2x16 (CompositeConstruct %vec2 $0 $1))) 1",
        "MOV TEMP[0].x, $0; MOV TEMP[0].y, $1; PK2H @, TEMP[0]; UP2H TEMP[0], @; MOV @, TEMP[0].y", |_a, b| b;

    // The lanes of a quad have the same inputs, so a helper that drops out makes these other than zero.
    Derivatives ddx "FF" "DPdx %float $0", "DDX @, $0", |_a| 0;
    Derivatives ddy "FF" "DPdyFine %float $0", "DDY_FINE @, $0", |_a| 0;

    // Each gives what does not depend on the other lanes of the wave.
    Votes any "bb" "LogicalAnd %bool (GroupNonUniformAny %bool #3 $0) $0", "VOTE_ANY @, $0; AND @, @, $0", |a| a;
    Votes all "bb" "LogicalOr %bool (GroupNonUniformAll %bool #3 $0) $0", "VOTE_ALL @, $0; OR @, @, $0", |a| a;
    Votes ballot "bb" "GroupNonUniformInverseBallot %bool #3 (GroupNonUniformBallot %uvec4 #3 $0)", "", |a| a;
    Votes first "ww" "FunctionCall %uint %in_turn $0",
        "BGNLOOP; READ_FIRST @, $0; USEQ TEMP[0].x, @, $0; UIF TEMP[0].x; BRK; ENDIF; ENDLOOP", |a| a;

    OtherWidths add64 "wwwww" wide!("IAdd %ulong"), "", |a, b, c, d| fold(pair(a, b).wrapping_add(pair(c, d)));
    OtherWidths sub64 "wwwww" wide!("ISub %ulong"), "", |a, b, c, d| fold(pair(a, b).wrapping_sub(pair(c, d)));
    OtherWidths mul64 "wwwww" wide!("IMul %ulong"), "", |a, b, c, d| fold(pair(a, b).wrapping_mul(pair(c, d)));
    OtherWidths min64 "wwwww" wide!("ExtInst %ulong %glsl SMin"), "",
        |a, b, c, d| fold((pair(a, b) as i64).min(pair(c, d) as i64) as u64);
    OtherWidths shl64 "wwww" wide!("ShiftLeftLogical %ulong", "$2"), "", |a, b, c| fold(pair(a, b).wrapping_shl(c));
    OtherWidths shr64 "wwww" wide!("ShiftRightLogical %ulong", "$2"), "", |a, b, c| fold(pair(a, b).wrapping_shr(c));
    OtherWidths sar64 "wwww" wide!("ShiftRightArithmetic %ulong", "$2"), "",
        |a, b, c| fold((pair(a, b) as i64).wrapping_shr(c) as u64);
    OtherWidths add16 "www" narrow!("SConvert", "IAdd %ushort"), "", |a, b| a.wrapping_add(b) as i16 as u32;
    OtherWidths mul16 "www" narrow!("UConvert", "IMul %ushort"), "", |a, b| a.wrapping_mul(b) & 0xffff;
    OtherWidths max16 "www" narrow!("UConvert", "ExtInst %ushort %glsl SMax"), "",
        |a, b| (a as i16).max(b as i16) as u16 as u32;
    OtherWidths mul_half "wss" "ConvertFToS %uint (FMul %half (FConvert %half $0) (FConvert %half $1))", "",
        |a, b| (f(a) * f(b)) as i32 as u32;
}

/// What some operators call.
pub const SPIRV_FUNCTIONS: [(Need, &str); 2] = [
    (
        Need::OtherWidths,
        "Capability Int64; Capability Int16; Capability Float16
        %ushort = TypeInt 16 0; %half = TypeFloat 16
        %fold = Function %uint 0 (TypeFunction %uint %ulong); %whole = FunctionParameter %ulong
        folding: %halves = Bitcast %uvec2 %whole
        ReturnValue (BitwiseXor %uint (CompositeExtract %uint %halves 0) (CompositeExtract %uint %halves 1)); FunctionEnd",
    ),
    (
        Need::Votes,
        "Capability GroupNonUniformVote; Capability GroupNonUniformBallot
        %in_turn = Function %uint 0 (TypeFunction %uint %uint); %own = FunctionParameter %uint
        queue: Branch %turn
        turn: %served = GroupNonUniformBroadcastFirst %uint #3 %own; LoopMerge %leave %wait 0
        BranchConditional (IEqual %bool %served %own) %leave %wait
        wait: Branch %turn
        leave: ReturnValue %served; FunctionEnd",
    ),
];

pub struct Atomic {
    pub spirv: &'static str,
    pub tgsi: &'static str,
    /// Of the old value, the operand and the comparand.
    pub evaluate: fn(u32, u32, u32) -> u32,
}

impl PartialEq for Atomic {
    fn eq(&self, other: &Self) -> bool {
        self.tgsi == other.tgsi
    }
}

impl Eq for Atomic {}

impl Atomic {
    pub fn compares(&self) -> bool {
        self.tgsi == "ATOMCAS"
    }
}

/// The atomics before this place in [`ATOMICS`] give the same sum in any order.
pub const COMMUTING_ATOMICS: usize = 6;

pub static ATOMICS: [Atomic; 8] = [
    Atomic { spirv: "AtomicIAdd", tgsi: "ATOMUADD", evaluate: |old, value, _| old.wrapping_add(value) },
    Atomic { spirv: "AtomicXor", tgsi: "ATOMXOR", evaluate: |old, value, _| old ^ value },
    Atomic { spirv: "AtomicOr", tgsi: "ATOMOR", evaluate: |old, value, _| old | value },
    Atomic { spirv: "AtomicAnd", tgsi: "ATOMAND", evaluate: |old, value, _| old & value },
    Atomic { spirv: "AtomicUMax", tgsi: "ATOMUMAX", evaluate: |old, value, _| old.max(value) },
    Atomic { spirv: "AtomicSMin", tgsi: "ATOMIMIN", evaluate: |old, value, _| i(old).min(i(value)) as u32 },
    Atomic { spirv: "AtomicExchange", tgsi: "ATOMXCHG", evaluate: |_, value, _| value },
    Atomic {
        spirv: "AtomicCompareExchange",
        tgsi: "ATOMCAS",
        evaluate: |old, value, comparand| if old == comparand { value } else { old },
    },
];
