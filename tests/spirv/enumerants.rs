//! Nothing is silently ignored: of each enumeration, the front end accepts just what `docs/spirv.md` lists.

use crate::shaders::*;
use bitflags::Flags;
use kshade::internals::sim::case::Stage;
use kshade::{Error, ErrorCode};
use std::collections::BTreeSet;
use std::fmt::Debug;

const MANUAL: &str = include_str!("../../docs/spirv.md");
/// Above every enumerant. Its low 16 bits are an accepted one, in case they alone are looked at.
const UNKNOWN: u32 = 0x1_0001;

/// `MakeTexelVisible` and `MAKE_TEXEL_VISIBLE` alike.
fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// The names in a row of the manual's table.
fn listed(row: &str) -> BTreeSet<String> {
    let line = MANUAL.lines().find(|line| line.starts_with(&format!("| {row} |"))).expect(row);
    line.split('`').skip(1).step_by(2).map(plain).collect()
}

/// `None` if the module is accepted.
fn refusal(stage: Stage, body: &str) -> Option<Error> {
    let error = translate(source(&module(stage, body)), |_| ()).err()?;
    assert_eq!(error.code, ErrorCode::Unsupported, "{body}: {error}");
    Some(error)
}

fn walk<T: Debug>(row: &str, from_u32: fn(u32) -> Option<T>, body: impl Fn(u32) -> String) {
    let mut accepted = BTreeSet::new();
    for (number, name) in (0..7000).filter_map(|number| Some((number, format!("{:?}", from_u32(number)?)))) {
        match refusal(Stage::Comp, &body(number)) {
            Some(error) => assert!(error.to_string().contains(&name), "{name}: {error}"),
            None => drop(accepted.insert(plain(&name))),
        }
    }
    assert_eq!(accepted, listed(row));
    assert!(refusal(Stage::Comp, &body(UNKNOWN)).is_some(), "{row}");
}

fn walk_bits<M: Flags<Bits = u32>>(row: &str, body: impl Fn(u32) -> String) {
    let accepted = (0..u32::BITS).map(|bit| 1 << bit).filter(|&mask| refusal(Stage::Frag, &body(mask)).is_none());
    let name =
        |mask| M::from_bits_retain(mask).iter_names().next().map_or(format!("{mask:#x}"), |(name, _)| plain(name));
    assert_eq!(accepted.map(name).collect::<BTreeSet<_>>(), listed(row));
}

#[test]
fn capabilities() {
    walk("Capabilities", spirv::Capability::from_u32, |number| format!("Capability {number}"));
}

#[test]
fn decorations() {
    for opcode in ["Decorate %unused", "MemberDecorate %unused 0"] {
        walk("Decorations", spirv::Decoration::from_u32, |number| format!("{opcode} {number} 0"));
    }
    for opcode in ["DecorateId %unused", "DecorateString %unused", "MemberDecorateString %unused 0"] {
        let verdict =
            |decoration: spirv::Decoration| refusal(Stage::Comp, &format!("{opcode} {} 0", decoration as u32));
        assert!(verdict(spirv::Decoration::UserSemantic).is_none());
        assert!(verdict(spirv::Decoration::OffsetIdEXT).is_some());
    }
    let rounded = refusal(Stage::Comp, "%r = ConvertUToF %float #1 [FPRoundingMode 1]").unwrap();
    assert!(rounded.to_string().contains("FPRoundingMode"), "{rounded}");
}

#[test]
fn execution_modes() {
    walk("Execution modes", spirv::ExecutionMode::from_u32, |number| {
        use spirv::ExecutionMode::{FPFastMathDefault, LocalSizeId};
        let operands =
            if number == LocalSizeId as u32 || number == FPFastMathDefault as u32 { "#1 #1 #1" } else { "32 1 1" };
        format!("ExecutionMode %main LocalSize 2 2 1; ExecutionMode %main {number} {operands}")
    });
}

#[test]
fn scopes() {
    let atomic = |scope| format!("{WORDS}; %r = AtomicIAdd %uint {} #{scope} #0 #1", word("#0"));
    walk("Memory scopes", spirv::Scope::from_u32, atomic);
    walk("Memory scopes", spirv::Scope::from_u32, |scope| format!("MemoryBarrier #{scope} #72"));
    walk("Memory scopes", spirv::Scope::from_u32, |scope| format!("{WORDS}; Store {} #0 8 #{scope}", word("#0")));
    walk("Execution scopes", spirv::Scope::from_u32, |scope| format!("ControlBarrier #{scope} #2 #0"));
}

#[test]
fn memory_operands_and_semantics() {
    let pointer = word("#0");
    for access in [format!("%r = Load %uint {pointer}"), format!("CopyMemory {pointer} {pointer} 0")] {
        walk_bits::<spirv::MemoryAccess>("Memory operands", |mask| format!("{WORDS}; {access} {mask} #1"));
    }
    walk_bits::<spirv::MemorySemantics>("Memory semantics", |mask| format!("MemoryBarrier #1 #{mask}"));
}

#[test]
fn image_operands() {
    use spirv::ImageOperands as Mask;
    walk_bits::<Mask>("Image operands", |mask| {
        let (samples, instruction, operands) = match Mask::from_bits_retain(mask) {
            Mask::SAMPLE => (1, "ImageFetch %vec4 (Image %type %t) %at", "#0"),
            Mask::CONST_OFFSETS | Mask::OFFSETS => {
                (0, "ImageGather %vec4 %t %at #0", "(ConstantNull (TypeArray %ivec2 #4))")
            }
            Mask::GRAD | Mask::CONST_OFFSET | Mask::OFFSET => (0, "ImageSampleImplicitLod %vec4 %t %at", "%at %at"),
            _ => (0, "ImageSampleImplicitLod %vec4 %t %at", "#1"),
        };
        format!(
            "%type = TypeImage %float Dim2D 0 0 {samples} 1 Unknown; %both = TypeSampledImage %type
            %t = Load %both (Variable UniformConstant*%both UniformConstant); %at = ConstantNull %vec2
            %r = {instruction} {mask} {operands}"
        )
    });
}

#[test]
fn controls() {
    walk_bits::<spirv::LoopControl>("Loop controls", |mask| {
        format!("Branch %head; head: LoopMerge %done %head {mask} 1; BranchConditional #false %head %done; done:")
    });
    walk_bits::<spirv::SelectionControl>("Selection controls", |mask| {
        format!("SelectionMerge %done {mask}; BranchConditional #true %done %done; done:")
    });
    walk_bits::<spirv::FunctionControl>("Function controls", |mask| {
        format!(
            "%r = FunctionCall %void %f --- %f = Function %void {mask} (TypeFunction %void); l: Return; FunctionEnd"
        )
    });
}
