//! The IR as text: the interface, then an instruction a line, indented by its nesting.

use crate::api::{Stage, SupplyKind};
use crate::ir::*;

/// The named places of [`ImageOperands`], each with the first place of its vector.
const IMAGE_PLACES: [(u32, &str); 13] = [
    (ImageOperands::IMAGE, "image"),
    (ImageOperands::SAMPLER, "sampler"),
    (ImageOperands::COORDINATE, "at"),
    (ImageOperands::LAYER, "layer"),
    (ImageOperands::LOD, "lod"),
    (ImageOperands::BIAS, "bias"),
    (ImageOperands::REFERENCE, "reference"),
    (ImageOperands::SAMPLE, "sample"),
    (ImageOperands::OFFSET, "offset"),
    (ImageOperands::DATA, "data"),
    (ImageOperands::DDX, "ddx"),
    (ImageOperands::DDY, "ddy"),
    (ImageOperands::MIN_LOD, "min_lod"),
];

/// The supplies that an instruction can name.
pub(super) fn supply_kind(bits: u32) -> Option<SupplyKind> {
    use SupplyKind::*;
    [PushConstants, BaseVertex, BaseInstance, DrawIndex, ViewIndex, GroupCount, AlphaReference, FramebufferHeight]
        .into_iter()
        .chain([TessModes, PatchVertices])
        .find(|&kind| kind as u32 == bits)
}

pub fn print(interface: &Interface, program: &Program) -> String {
    let mut lines = vec![format!("; {:?} shader", interface.stage)];
    if interface.stage == Stage::Compute {
        lines.push(format!("; workgroup {:?}, {} shared bytes", interface.workgroup_size, interface.shared_bytes));
    }
    for (id, ResourceDecl { kind, set, binding, count, .. }) in interface.resources.iter().enumerate() {
        lines.push(format!("; r{id}: {kind:?} {set}.{binding}, count {count}"));
    }
    let is_access = |inst: &&Inst| matches!(inst.op, Op::LoadVariable | Op::StoreVariable);
    let used: std::collections::BTreeSet<u16> = program.insts.iter().filter(is_access).map(|it| it.object).collect();
    for id in used {
        if let Some(Variable { ty, width, length, .. }) = interface.variables.get(VariableId(id)) {
            lines.push(format!("; v{id}: {length} of {width} x {ty:?}"));
        }
    }
    let mut depth = 0usize;
    for at in program.insts.keys() {
        let op = program[at].op;
        depth = depth.saturating_sub(matches!(op, Op::Else | Op::EndIf | Op::EndLoop).into());
        lines.push(format!("{:>6} {}{}", name(at), "  ".repeat(depth), instruction(program, at)));
        depth += usize::from(matches!(op, Op::If | Op::Else | Op::Loop));
    }
    lines.join("\n") + "\n"
}

fn name(value: Value) -> String {
    if value.is_some() { format!("%{}", value.0) } else { "_".into() }
}

pub(super) fn instruction(program: &Program, at: Value) -> String {
    let inst = &program[at];
    let mut text = format!("{:?}", inst.op);
    if inst.ty() != Type::Word && !inst.op.is(Traits::TEST) {
        text += &format!(".{}", inst.ty());
    }
    for (flag, _) in inst.flags.iter_names() {
        text += &format!(".{}", flag.to_lowercase());
    }
    let operand = |(place, &value): (usize, &Value)| match inst.op.is_image() {
        true => {
            let (_, role) = IMAGE_PLACES.iter().rfind(|(first, _)| *first as usize <= place)?;
            value.is_some().then(|| format!("{role} {}", name(value)))
        }
        false => Some(name(value)),
    };
    let operands = program.operands(inst).iter().enumerate().filter_map(operand);
    let parts: Vec<String> = detail(inst).into_iter().chain(operands).collect();
    if parts.is_empty() { text } else { format!("{text} {}", parts.join(", ")) }
}

/// What `imm` and `object` mean.
fn detail(inst: &Inst) -> Option<String> {
    let (imm, object) = (inst.imm, inst.object);
    let component = ['x', 'y', 'z', 'w'][imm as usize % 4];
    let slot = format!("slot {}.{component}", imm / 4);
    Some(match inst.op {
        Op::Const if inst.ty() == Type::Bool => (imm != 0).to_string(),
        Op::Const if f32::from_bits(imm).is_normal() => format!("{imm:#x} ({:?})", f32::from_bits(imm)),
        Op::Const => (imm as i32).to_string(),
        Op::Extract | Op::Ballot | Op::NewArray => imm.to_string(),
        Op::System => format!("{:?}[{object}]", inst.system_value().0),
        Op::Supplied => supply_kind(imm).map_or(format!("{imm}[{object}]"), |kind| format!("{kind:?}[{object}]")),
        Op::Input | Op::Output => slot,
        Op::Interpolate => {
            let Interpolation { sampling, linear } = Interpolation::unpack(object);
            format!("{slot} {sampling:?}{}", if linear { " linear" } else { "" })
        }
        Op::LoadPatchInput | Op::LoadPatchOutput | Op::StorePatchOutput => format!("{slot} of {object} slots"),
        Op::Component => format!("width {imm} step {object}"),
        Op::LoadVariable | Op::StoreVariable => format!("v{object}[{}].{component}", imm / 4),
        Op::LoadUniform | Op::LoadBuffer | Op::StoreBuffer => format!("r{object}+{imm}"),
        Op::BufferSize => format!("r{object}"),
        Op::AtomicBuffer => format!("{:?} r{object}+{}", inst.atomic().0, inst.atomic().1),
        Op::AtomicShared | Op::AtomicGlobal => format!("{:?} +{}", inst.atomic().0, inst.atomic().1),
        Op::LoadShared
        | Op::StoreShared
        | Op::LoadScratch
        | Op::StoreScratch
        | Op::LoadArray
        | Op::StoreArray
        | Op::LoadGlobal
        | Op::StoreGlobal => {
            format!("+{imm}")
        }
        Op::Barrier => Fence::from_bits_retain(imm).iter_names().map(|(name, _)| name).collect::<Vec<_>>().join("|"),
        op if op.is_image() => image_form(inst),
        _ => return None,
    })
}

fn image_form(inst: &Inst) -> String {
    let form = ImageForm::unpack(inst.imm);
    let parts = [
        (true, format!("r{} {:?}", inst.object, form.dim)),
        (form.arrayed, "arrayed".into()),
        (form.multisampled, "multisampled".into()),
        (form.sparse, "sparse".into()),
        (form.integer, "integer".into()),
        (inst.op == Op::Gather, format!("component {}", form.gather_component)),
        (inst.op == Op::AtomicImage, format!("{:?}", form.atomic)),
        (form.sampler.is_some(), format!("with r{}", form.sampler.0)),
    ];
    parts.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect::<Vec<_>>().join(" ")
}
