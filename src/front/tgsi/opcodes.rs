//! Every opcode, in one table: its operands, and which part of the translator takes it.

use super::keywords::keywords;
use crate::ir::{AtomicOp, Op};

/// What may stand in an operand's place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Absent,
    /// A value whose modifiers are those of a float.
    Float,
    Integer,
    /// The same two on 64 bits, which take a pair of channels.
    Double,
    Long,
    Sampler,
    View,
    /// A buffer, an image or shared memory.
    Resource,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The op, channel by channel.
    Each(Op),
    /// The op of x, in all channels.
    Scalar(Op),
    /// The comparison, channel by channel, as all ones or zero.
    Mask(Op),
    /// The comparison, channel by channel, as 1.0 or 0.0.
    Set(Op),
    /// The op, between 64 bits and 32 or 64.
    Convert(Op),
    /// One formula, channel by channel.
    Channelwise,
    /// One result in all channels.
    Replicated,
    /// A formula for each channel.
    Vector,
    /// Looks at the other lanes of the subgroup.
    Lanes,
    Clock,
    /// The text names the target after the operands.
    Texture,
    /// The target is that of the sampler view.
    View,
    Memory,
    Atomic(AtomicOp),
    /// An atomic update that takes a loop of compare-and-exchange.
    AtomicLoop,
    /// No result, and no change in the flow of control.
    Effect,
    Control,
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub form: Form,
    pub destination: Role,
    pub sources: [Role; 5],
    pub fragment_only: bool,
    /// Some operand has 64 bits, so the form goes by pairs of channels.
    pub is_wide: bool,
}

impl Signature {
    /// `=` is a destination register, `#` one of 64 bits and `>` a destination resource. The sources are `f`loat,
    /// `i`nteger, `d`ouble, `l`ong, `s`ampler, `v`iew and `r`esource. `!` keeps the opcode to fragment shaders. It runs
    /// only at compile time.
    const fn new(letters: &str, form: Form) -> Self {
        let mut signature =
            Self { form, destination: Role::Absent, sources: [Role::Absent; 5], fragment_only: false, is_wide: false };
        let (mut letters, mut count) = (letters.as_bytes(), 0);
        while let [letter, rest @ ..] = letters {
            signature.is_wide |= matches!(letter, b'#' | b'd' | b'l');
            match letter {
                b'#' => signature.destination = Role::Double,
                b'=' => signature.destination = Role::Float,
                b'>' => signature.destination = Role::Resource,
                b'!' => signature.fragment_only = true,
                _ => {
                    signature.sources[count] = match letter {
                        b'f' => Role::Float,
                        b'i' => Role::Integer,
                        b'd' => Role::Double,
                        b'l' => Role::Long,
                        b's' => Role::Sampler,
                        b'v' => Role::View,
                        _ => Role::Resource,
                    };
                    count += 1;
                }
            }
            letters = rest;
        }
        signature
    }

    pub fn source_count(&self) -> u32 {
        self.sources.iter().take_while(|&&role| role != Role::Absent).count() as u32
    }
}

macro_rules! opcodes {
    ($($($name:ident)+: $letters:literal $form:expr;)*) => {
        keywords! { Opcode { $($($name,)+)* } }

        impl Opcode {
            #[inline]
            pub fn signature(self) -> &'static Signature {
                use Form::*;
                static TABLE: [Signature; [$($(Opcode::$name,)+)*].len()] =
                    [$($({ let _ = Opcode::$name; Signature::new($letters, $form) },)+)*];
                &TABLE[self as usize]
            }
        }
    };
}

opcodes! {
    NOP: "" Effect;

    ADD: "=ff" Each(Op::FAdd);
    MIN: "=ff" Each(Op::FMin);
    MAX: "=ff" Each(Op::FMax);
    ABS: "=f" Each(Op::FAbs);
    FLR: "=f" Each(Op::Floor);
    CEIL: "=f" Each(Op::Ceil);
    TRUNC: "=f" Each(Op::Trunc);
    ROUND: "=f" Each(Op::RoundEven);
    FRC: "=f" Each(Op::Fract);
    LDEXP: "=fi" Each(Op::Ldexp);
    MOV SSG ARL ARR: "=f" Channelwise;
    MUL SUB DIV SGT SLE SFL STR: "=ff" Channelwise;
    MAD FMA LRP CMP CND CLAMP: "=fff" Channelwise;
    SLT: "=ff" Set(Op::FLt);
    SGE: "=ff" Set(Op::FGe);
    SEQ: "=ff" Set(Op::FEq);
    SNE: "=ff" Set(Op::FNe);
    FSLT: "=ff" Mask(Op::FLt);
    FSGE: "=ff" Mask(Op::FGe);
    FSEQ: "=ff" Mask(Op::FEq);
    FSNE: "=ff" Mask(Op::FNe);

    RCP: "=f" Scalar(Op::Rcp);
    RSQ: "=f" Scalar(Op::Rsq);
    SQRT: "=f" Scalar(Op::Sqrt);
    EX2: "=f" Scalar(Op::Exp2);
    LG2: "=f" Scalar(Op::Log2);
    SIN COS RCC PK2H PK2US PK4B PK4UB: "=f" Replicated;
    POW DP2 DP3 DP4 DPH: "=ff" Replicated;
    DP2A: "=fff" Replicated;
    LIT EXP LOG SCS NRM NRM4: "=f" Vector;
    DST XPD RFL: "=ff" Vector;
    X2D: "=fff" Vector;
    UP2H UP2US UP4B UP4UB: "=i" Vector;

    F2I: "=f" Each(Op::FToI);
    F2U: "=f" Each(Op::FToU);
    I2F: "=i" Each(Op::IToF);
    U2F: "=i" Each(Op::UToF);
    UADD: "=ii" Each(Op::IAdd);
    UMUL: "=ii" Each(Op::IMul);
    UMUL_HI: "=ii" Each(Op::UMulHigh);
    IMUL_HI: "=ii" Each(Op::IMulHigh);
    UDIV: "=ii" Each(Op::UDiv);
    IDIV: "=ii" Each(Op::IDiv);
    UMOD: "=ii" Each(Op::URem);
    MOD: "=ii" Each(Op::IRem);
    IABS: "=i" Each(Op::IAbs);
    IMIN: "=ii" Each(Op::IMin);
    IMAX: "=ii" Each(Op::IMax);
    UMIN: "=ii" Each(Op::UMin);
    UMAX: "=ii" Each(Op::UMax);
    SHL: "=ii" Each(Op::Shl);
    USHR: "=ii" Each(Op::UShr);
    ISHR: "=ii" Each(Op::IShr);
    AND: "=ii" Each(Op::And);
    OR: "=ii" Each(Op::Or);
    XOR: "=ii" Each(Op::Xor);
    NOT: "=i" Each(Op::Not);
    POPC: "=i" Each(Op::BitCount);
    BREV: "=i" Each(Op::BitReverse);
    LSB: "=i" Each(Op::FindLsb);
    UMSB: "=i" Each(Op::FindMsb);
    USEQ: "=ii" Mask(Op::IEq);
    USNE: "=ii" Mask(Op::INe);
    ISLT: "=ii" Mask(Op::ILt);
    ISGE: "=ii" Mask(Op::IGe);
    USLT: "=ii" Mask(Op::ULt);
    USGE: "=ii" Mask(Op::UGe);
    UARL INEG ISSG IMSB: "=i" Channelwise;
    UMAD SAD UBFE IBFE: "=iii" Channelwise;
    BFI: "=iiii" Channelwise;
    UCMP: "=iff" Channelwise;

    DADD: "#dd" Each(Op::FAdd);
    DMUL: "#dd" Each(Op::FMul);
    DDIV: "#dd" Each(Op::FDiv);
    DMIN: "#dd" Each(Op::FMin);
    DMAX: "#dd" Each(Op::FMax);
    DABS: "#d" Each(Op::FAbs);
    DNEG: "#d" Each(Op::FNeg);
    DFLR: "#d" Each(Op::Floor);
    DCEIL: "#d" Each(Op::Ceil);
    DTRUNC: "#d" Each(Op::Trunc);
    DROUND: "#d" Each(Op::RoundEven);
    DFRAC: "#d" Each(Op::Fract);
    DRCP: "#d" Each(Op::Rcp);
    DRSQ: "#d" Each(Op::Rsq);
    DSQRT: "#d" Each(Op::Sqrt);
    DLDEXP: "#di" Each(Op::Ldexp);
    DSSG: "#d" Channelwise;
    DMAD DFMA: "#ddd" Channelwise;
    DSLT: "=dd" Mask(Op::FLt);
    DSGE: "=dd" Mask(Op::FGe);
    DSEQ: "=dd" Mask(Op::FEq);
    DSNE: "=dd" Mask(Op::FNe);

    U64ADD: "#ll" Each(Op::IAdd);
    U64MUL: "#ll" Each(Op::IMul);
    U64DIV: "#ll" Each(Op::UDiv);
    I64DIV: "#ll" Each(Op::IDiv);
    U64MOD: "#ll" Each(Op::URem);
    I64MOD: "#ll" Each(Op::IRem);
    I64ABS: "#l" Each(Op::IAbs);
    I64MIN: "#ll" Each(Op::IMin);
    I64MAX: "#ll" Each(Op::IMax);
    U64MIN: "#ll" Each(Op::UMin);
    U64MAX: "#ll" Each(Op::UMax);
    U64SHL: "#li" Each(Op::Shl);
    U64SHR: "#li" Each(Op::UShr);
    I64SHR: "#li" Each(Op::IShr);
    I64NEG I64SSG: "#l" Channelwise;
    U64SEQ: "=ll" Mask(Op::IEq);
    U64SNE: "=ll" Mask(Op::INe);
    I64SLT: "=ll" Mask(Op::ILt);
    I64SGE: "=ll" Mask(Op::IGe);
    U64SLT: "=ll" Mask(Op::ULt);
    U64SGE: "=ll" Mask(Op::UGe);

    F2D: "#f" Convert(Op::FConvert);
    D2F: "=d" Convert(Op::FConvert);
    I2D: "#i" Convert(Op::IToF);
    U2D: "#i" Convert(Op::UToF);
    D2I: "=d" Convert(Op::FToI);
    D2U: "=d" Convert(Op::FToU);
    I2I64: "#i" Convert(Op::SignExtend);
    U2I64: "#i" Convert(Op::ZeroExtend);
    F2I64: "#f" Convert(Op::FToI);
    F2U64: "#f" Convert(Op::FToU);
    D2I64: "#d" Convert(Op::FToI);
    D2U64: "#d" Convert(Op::FToU);
    I642F: "=l" Convert(Op::IToF);
    U642F: "=l" Convert(Op::UToF);
    I642D: "#l" Convert(Op::IToF);
    U642D: "#l" Convert(Op::UToF);

    DDX: "=f!" Each(Op::DdxCoarse);
    DDY: "=f!" Each(Op::DdyCoarse);
    DDX_FINE: "=f!" Each(Op::DdxFine);
    DDY_FINE: "=f!" Each(Op::DdyFine);
    INTERP_CENTROID FBFETCH: "=f!" Vector;
    INTERP_SAMPLE: "=fi!" Vector;
    INTERP_OFFSET: "=ff!" Vector;
    KILL DEMOTE: "!" Effect;
    KILL_IF: "f!" Effect;
    READ_HELPER: "=!" Replicated;

    VOTE_ANY VOTE_ALL VOTE_EQ BALLOT READ_FIRST: "=i" Lanes;
    READ_INVOC: "=ii" Lanes;
    CLOCK: "=" Clock;
    BARRIER: "" Effect;
    MEMBAR: "i" Effect;

    TEX TEX_LZ TXP TXB TXL: "=fs" Texture;
    TEX2 TXB2 TXL2 TG4: "=ffs" Texture;
    TXD: "=fffs" Texture;
    LODQ: "=fs!" Texture;
    TXF TXF_LZ TXQ: "=is" Texture;
    TXQS TXQ_LZ: "=s" Texture;
    SAMPLE GATHER4: "=fvs" View;
    SAMPLE_B SAMPLE_L SAMPLE_C SAMPLE_C_LZ: "=fvsf" View;
    SAMPLE_D: "=fvsff" View;
    LOD: "=fvs!" View;
    SAMPLE_I SVIEWINFO: "=iv" View;
    SAMPLE_I_MS: "=ivi" View;
    SAMPLE_INFO: "=v" View;

    LOAD: "=ri" Memory;
    STORE: ">if" Memory;
    RESQ: "=r" Memory;
    ATOMUADD: "=rii" Atomic(AtomicOp::Add);
    ATOMXCHG: "=rii" Atomic(AtomicOp::Exchange);
    ATOMCAS: "=riii" Atomic(AtomicOp::CompareExchange);
    ATOMAND: "=rii" Atomic(AtomicOp::And);
    ATOMOR: "=rii" Atomic(AtomicOp::Or);
    ATOMXOR: "=rii" Atomic(AtomicOp::Xor);
    ATOMUMIN: "=rii" Atomic(AtomicOp::UMin);
    ATOMUMAX: "=rii" Atomic(AtomicOp::UMax);
    ATOMIMIN: "=rii" Atomic(AtomicOp::IMin);
    ATOMIMAX: "=rii" Atomic(AtomicOp::IMax);
    ATOMFADD: "=rif" Atomic(AtomicOp::FAdd);
    ATOMINC_WRAP ATOMDEC_WRAP: "=rii" AtomicLoop;

    EMIT ENDPRIM: "i" Effect;

    IF: "f" Control;
    UIF BREAKC SWITCH CASE: "i" Control;
    ELSE ENDIF BGNLOOP ENDLOOP BRK CONT DEFAULT ENDSWITCH CAL RET BGNSUB ENDSUB END: "" Control;
}

keywords! {
    /// Opcodes that are valid TGSI, and refused.
    Refused {
        IMG2HND, SAMP2HND, MFENCE, LFENCE, SFENCE,
        ARA, BRA, CALLNZ, PUSHA, POPA, SAMPLE_POS,
        DFRACEXP,
    }
}

impl Refused {
    pub fn feature(self) -> &'static str {
        use Refused::*;
        match self {
            IMG2HND | SAMP2HND => "bindless handles",
            MFENCE | LFENCE | SFENCE => "RES registers",
            ARA | BRA | CALLNZ | PUSHA | POPA | SAMPLE_POS => "an opcode whose meaning TGSI leaves open",
            DFRACEXP => "DFRACEXP, which has two results",
        }
    }
}
