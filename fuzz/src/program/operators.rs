//! Each operation of a random program: how the two languages write it, and what it computes.
//!
//! Operands are kept to what the languages define. Floats stay exact under any contraction or reassociation: at level 0
//! they are halves from -4 to 4, and each of the two levels above may add or multiply those of the level below.

use std::sync::LazyLock;

use super::{subgroups, typed};

pub struct Operator {
    pub name: &'static str,
    /// A letter for the result, then one for each operand: `w`ord, `b`oolean, `F`loat of the result's level, `f`loat
    /// of the level below, or `s`mall float of level 0.
    pub letters: &'static [u8],
    /// The first is the one that it is chosen for.
    pub needs: Vec<Need>,
    spirv: Spirv,
    /// Instructions between semicolons, where `@` is the result and `#n` a constant. Empty if TGSI has no such thing.
    tgsi: String,
    pub evaluate: Box<dyn Fn([u32; 4]) -> u32 + Send + Sync>,
}

/// Text for the test assembler, in which `$0` to `$3` are the operands.
enum Spirv {
    Instruction(&'static str),
    /// The body of a function that gives a word. Any other `$` starts a name of its own, and `$start` is its first block.
    Function(String),
}

/// What not every chip or stage has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    Votes,
    Subgroups,
    OtherWidths,
    Doubles,
    Derivatives,
    VariablePointers,
    FloatAtomics,
    WideAtomics,
    ChosenImages,
    /// The launch gives the workgroup's size.
    LaunchedSize,
    /// Shared memory is laid out by the source.
    SharedBlocks,
    /// Four lanes of a workgroup make a quad.
    LaneDerivatives,
}

impl Need {
    /// What a module must declare for it.
    pub fn declarations(self) -> &'static str {
        match self {
            Need::Nothing | Need::Derivatives | Need::ChosenImages | Need::LaunchedSize => "",
            Need::SharedBlocks => "Capability WorkgroupMemoryExplicitLayoutKHR",
            Need::LaneDerivatives => "Capability ComputeDerivativeGroupLinearKHR",
            Need::Votes => "Capability GroupNonUniformVote; Capability GroupNonUniformBallot",
            Need::Subgroups => {
                r#"Capability GroupNonUniformBallot; Capability GroupNonUniformArithmetic; Capability GroupNonUniformClustered
                Capability GroupNonUniformShuffle; Capability GroupNonUniformShuffleRelative; Capability GroupNonUniformQuad
                Capability GroupNonUniformRotateKHR; Extension "SPV_KHR_subgroup_rotate"
                %subgroup_lane = Variable Input*%uint Input [BuiltIn SubgroupLocalInvocationId]
                %subgroup_size = Variable Input*%uint Input [BuiltIn SubgroupSize]"#
            }
            Need::OtherWidths => {
                r#"Capability Int64; Capability Int16; Capability Int8; Capability Float16; Capability DotProduct
                Capability DotProductInputAll; Capability DotProductInput4x8BitPacked; Extension "SPV_KHR_integer_dot_product"
                %uchar = TypeInt 8 0; %ushort = TypeInt 16 0; %half = TypeFloat 16
                %usvec2 = TypeVector %ushort 2; %hvec2 = TypeVector %half 2"#
            }
            Need::Doubles => "Capability Int64; Capability Float64; %double = TypeFloat 64",
            Need::VariablePointers => "Capability VariablePointers",
            Need::FloatAtomics => {
                r#"Capability AtomicFloat32AddEXT; Capability AtomicFloat32MinMaxEXT
                Extension "SPV_EXT_shader_atomic_float_add"; Extension "SPV_EXT_shader_atomic_float_min_max""#
            }
            Need::WideAtomics => {
                "Capability Int64Atomics; Capability AtomicFloat64AddEXT; Capability AtomicFloat64MinMaxEXT"
            }
        }
    }
}

fn fill(template: &str, operands: &[String]) -> String {
    let put = |text: String, (index, operand): (usize, &String)| text.replace(&format!("${index}"), operand);
    operands.iter().enumerate().fold(template.to_owned(), put)
}

impl Operator {
    pub fn function(
        needs: &[Need],
        letters: &'static str,
        body: String,
        evaluate: impl Fn([u32; 4]) -> u32 + Send + Sync + 'static,
    ) -> Self {
        let (letters, spirv) = (letters.as_bytes(), Spirv::Function(body));
        Self { name: "", letters, needs: needs.into(), spirv, tgsi: String::new(), evaluate: Box::new(evaluate) }
    }

    pub fn with_tgsi(self, tgsi: String) -> Self {
        Self { tgsi, ..self }
    }

    pub fn named(name: &str) -> &'static Operator {
        OPERATORS.iter().find(|operator| operator.name == name).expect("a name from the table")
    }

    pub fn is_in_tgsi(&self) -> bool {
        !self.tgsi.is_empty()
    }

    /// The instruction, and the function that it calls, if any, which is given `name`.
    pub fn spirv(&self, name: &str, operands: &[String]) -> (String, String) {
        let body = match &self.spirv {
            Spirv::Instruction(template) => return (fill(template, operands), String::new()),
            Spirv::Function(body) => body,
        };
        let types: Vec<_> =
            self.letters[1..].iter().map(|&letter| if letter == b'w' { "%uint" } else { "%float" }).collect();
        let parameters: Vec<_> =
            types.iter().enumerate().map(|(at, ty)| format!("${at} = FunctionParameter {ty}")).collect();
        let function = format!(
            "%{name} = Function %uint 0 (TypeFunction %uint {}); {}\n$start = Label; {body}\nFunctionEnd\n",
            types.join(" "),
            parameters.join("; ")
        );
        (format!("FunctionCall %uint %{name} {}", operands.join(" ")), function.replace('$', &format!("%{name}_")))
    }

    pub fn tgsi(&self, result: &str, operands: &[String]) -> String {
        fill(&self.tgsi, operands).replace('@', result)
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
        fn plain_operators() -> Vec<Operator> {
            vec![$(Operator {
                name: stringify!($name),
                letters: $letters.as_bytes(),
                needs: vec![Need::$need],
                spirv: Spirv::Instruction($spirv),
                tgsi: $tgsi.into(),
                evaluate: Box::new(|[$($operand,)* ..]| $value),
            }),*]
        }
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
}

/// Gives its operand back, once the loop has come to the lanes that hold it.
const IN_TURN: &str = "Branch $turn
    $turn = Label; $served = GroupNonUniformBroadcastFirst %uint #3 $0; LoopMerge $leave $wait 0
    BranchConditional (IEqual %bool $served $0) $leave $wait
    $wait = Label; Branch $turn
    $leave = Label; ReturnValue $served";

pub static OPERATORS: LazyLock<Vec<Operator>> = LazyLock::new(|| {
    let tgsi = "BGNLOOP; READ_FIRST @, $0; USEQ TEMP[0].x, @, $0; UIF TEMP[0].x; BRK; ENDIF; ENDLOOP";
    let first = Operator::function(&[Need::Votes], "ww", IN_TURN.into(), |[a, ..]| a).with_tgsi(tgsi.into());
    let tgsi = "READ_FIRST TEMP[0].x, SV[1].x; READ_INVOC TEMP[0].x, $0, TEMP[0].x; READ_FIRST TEMP[0].y, $0;
        XOR TEMP[0].x, TEMP[0].x, TEMP[0].y; XOR @, TEMP[0].x, $0";
    let named = Operator::function(&[Need::Votes], "ww", "ReturnValue $0".into(), |[a, ..]| a).with_tgsi(tgsi.into());
    plain_operators()
        .into_iter()
        .chain([first, named, slopes()])
        .chain(typed::operators())
        .chain(subgroups::operators())
        .collect()
});

/// The derivatives of the square of a lane's number. No expression has its result's letter, since all four lanes of a
/// quad must be there.
fn slopes() -> Operator {
    let body = "$square = ConvertUToF %float (IMul %uint $0 $0); $down = FMul %float (DPdyFine %float $square) #256.0
        ReturnValue (ConvertFToU %uint (FAdd %float (DPdxFine %float $square) $down))";
    let evaluate = |[lane, ..]: [u32; 4]| {
        let across = |bit: u32| (lane | bit).pow(2) - (lane & !bit).pow(2);
        across(1) + 256 * across(2)
    };
    Operator { name: "slopes", ..Operator::function(&[Need::LaneDerivatives], "-w", body.into(), evaluate) }
}
