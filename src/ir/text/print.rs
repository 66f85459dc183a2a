//! Writes the interface, then an instruction a line, indented by its nesting.

use super::{COMPONENTS, IMAGE_PLACES};
use crate::api::Stage;
use crate::ir::verify::gives_value;
use crate::ir::*;
use std::collections::BTreeSet;

/// The whole program, with each value named by its position.
pub fn print(interface: &Interface, program: &Program) -> String {
    listing(interface, program, &program.insts.keys().collect::<Vec<_>>(), &|value| value.0)
}

/// Only the instructions whose count in `uses` is not zero, with their values numbered afresh.
pub fn print_live(interface: &Interface, program: &Program, uses: &[u8]) -> String {
    let live: Vec<_> = program.insts.keys().filter(|at| uses[at.0 as usize] != 0).collect();
    let named: Vec<_> = live.iter().copied().filter(|&at| has_name(program[at].op)).collect();
    listing(interface, program, &live, &|value| named.partition_point(|&other| other < value) as u32)
}

/// One instruction and its position, for a message.
pub fn describe(program: &Program, at: Value) -> String {
    format!("%{} {}", at.0, instruction(program, at, &|value| value.0))
}

type Numbering<'n> = &'n dyn Fn(Value) -> u32;

fn has_name(op: Op) -> bool {
    gives_value(op) || op.is_image() && op != Op::StoreImage || matches!(op, Op::Component | Op::NewArray)
}

fn listing(interface: &Interface, program: &Program, shown: &[Value], number: Numbering) -> String {
    let mut lines = declarations(interface, shown.iter().map(|&at| &program[at]));
    lines.push(String::new());
    let mut depth = 0usize;
    for &at in shown {
        let op = program[at].op;
        depth = depth.saturating_sub(matches!(op, Op::Else | Op::EndIf | Op::EndLoop).into());
        let name = if has_name(op) { format!("%{} = ", number(at)) } else { String::new() };
        lines.push(format!("{}{name}{}", "  ".repeat(depth), instruction(program, at, number)));
        depth += usize::from(matches!(op, Op::If | Op::Else | Op::Loop));
    }
    lines.join("\n") + "\n"
}

fn declarations<'p>(interface: &Interface, shown: impl Iterator<Item = &'p Inst>) -> Vec<String> {
    let [x, y, z] = interface.workgroup_size;
    let mut lines = vec![format!("stage {:?}", interface.stage)];
    lines.extend((interface.stage == Stage::Compute).then(|| format!("workgroup {x} {y} {z}")));
    let sizes = [
        ("shared", interface.shared_bytes),
        ("scratch", interface.scratch_bytes),
        ("vertices", interface.tessellation.output_vertices),
    ];
    lines.extend(sizes.iter().filter(|(_, size)| *size != 0).map(|(name, size)| format!("{name} {size}")));
    if interface.stage == Stage::Geometry {
        let Geometry { input_vertices, output_corners, invocations, max_vertices, .. } = interface.geometry;
        lines.push(format!("geometry {input_vertices} {output_corners} {invocations} {max_vertices}"));
    }
    lines.extend(interface.is_size_supplied.then(|| "supplied_size".into()));
    lines.extend(interface.float_modes.iter_names().map(|(name, _)| format!("floats {name}")));
    for words in interface.constants.chunks(8) {
        lines.push(words.iter().fold("constants".into(), |line, word| format!("{line} {word}")));
    }
    for (id, ResourceDecl { kind, set, binding, count, bytes, .. }) in interface.resources.iter().enumerate() {
        lines.push(format!("resource r{id} {kind:?} {set}.{binding} count {count} bytes {bytes}"));
    }
    let unchanging = interface.resources.iter().enumerate().filter(|(_, resource)| resource.is_unchanging);
    lines.extend(unchanging.map(|(id, _)| format!("unchanging r{id}")));
    lines.extend(interface.has_invariants.then(|| "invariants".into()));
    let used: BTreeSet<_> = shown.filter(|inst| inst.op.payload() == Payload::Variable).map(Inst::variable).collect();
    for id in used {
        if let Some(Variable { ty, width, length, .. }) = interface.variables.get(id) {
            lines.push(format!("variable v{} {ty} {width} x {length}", id.0));
        }
    }
    lines
}

fn instruction(program: &Program, at: Value, number: Numbering) -> String {
    let inst = &program[at];
    let mut text = format!("{:?}", inst.op);
    if inst.ty() != Inst::new(inst.op, []).ty() {
        text += &format!(".{}", inst.ty());
    }
    for (flag, _) in inst.flags.iter_names() {
        text += &format!(".{}", flag.to_lowercase());
    }
    let name = |value: Value| if value.is_some() { format!("%{}", number(value)) } else { "_".into() };
    let operand = |(place, &value): (u32, &Value)| {
        if !inst.op.is_image() {
            return Some(name(value));
        }
        let (first, role) = IMAGE_PLACES.iter().rfind(|(first, _)| *first <= place)?;
        let index = if place == *first { String::new() } else { format!("[{}]", place - first) };
        value.is_some().then(|| format!("{role}{index} {}", name(value)))
    };
    let operands = (0..).zip(program.operands(inst)).filter_map(operand);
    let parts: Vec<String> = payload(inst).into_iter().chain(operands).collect();
    if parts.is_empty() { text } else { format!("{text} {}", parts.join(", ")) }
}

fn payload(inst: &Inst) -> Option<String> {
    let io = || format!("slot {}.{}", inst.io().slot, COMPONENTS[inst.io().component as usize]);
    let (resource, (atomic, atomic_offset)) = (inst.resource().0, inst.atomic());
    Some(match inst.op.payload() {
        Payload::None | Payload::Link => return None,
        Payload::Bits => constant(inst.ty(), inst.bits()),
        Payload::Index => inst.index().to_string(),
        Payload::Length => inst.length().to_string(),
        Payload::System => format!("{:?}[{}]", inst.system_value().0, inst.system_value().1),
        Payload::Supplied => format!("{:?}[{}]", inst.supplied().0, inst.supplied().1),
        Payload::Io => io(),
        Payload::Interpolated => {
            let Interpolation { sampling, linear } = inst.interpolation();
            format!("{} {sampling:?}{}", io(), if linear { " linear" } else { "" })
        }
        Payload::Patch => format!("{} of {}", io(), inst.slot_count()),
        Payload::Vector => format!("width {} step {}", inst.vector_layout().width, inst.vector_layout().step),
        Payload::Variable => {
            format!("v{}[{}].{}", inst.variable().0, inst.element(), COMPONENTS[inst.component() as usize])
        }
        Payload::Resource => format!("r{resource}"),
        Payload::Offset => format!("+{}", inst.offset()),
        Payload::Buffer => format!("r{resource}+{}", inst.offset()),
        Payload::Atomic => format!("{atomic:?} +{atomic_offset}"),
        Payload::BufferAtomic => format!("{atomic:?} r{resource}+{atomic_offset}"),
        Payload::Image => image_form(inst),
        Payload::Pattern => match inst.lane_pattern() {
            LanePattern::Xor(bits) => format!("Xor {bits}"),
            LanePattern::Rotate { by, cluster } => format!("Rotate {by} of {cluster}"),
            LanePattern::QuadBroadcast(which) => format!("Broadcast {which}"),
            LanePattern::QuadSwap(bits) => format!("Swap {bits}"),
        },
        Payload::Reduction => format!("{:?} of {}", inst.reduction().op, inst.reduction().cluster),
        Payload::Fence => inst.fence().iter_names().map(|(name, _)| name).collect::<Vec<_>>().join("|"),
    })
}

/// As a float or an integer, whichever is short.
fn constant(ty: Type, bits: u32) -> String {
    const SHORT: usize = 7;
    let float = match ty {
        Type::Bool => return (bits != 0).to_string(),
        Type::Word => Some(f32::from_bits(bits)),
        Type::Half => Some(eval::from_half(bits)),
        Type::Byte | Type::Double | Type::HalfPair => None,
    };
    let as_float = float.filter(|float| float.is_normal()).map(|float| format!("{float:?}"));
    let as_integer = Some(ty.signed(bits.into()).to_string());
    let mut forms = as_float.filter(|text| !text.contains('e')).into_iter().chain(as_integer);
    forms.find(|text| text.len() <= SHORT).unwrap_or_else(|| format!("{bits:#x}"))
}

fn image_form(inst: &Inst) -> String {
    let form = inst.image_form();
    let parts = [
        (true, format!("r{} {:?}", inst.resource().0, form.dim)),
        (form.arrayed, "arrayed".into()),
        (form.multisampled, "multisampled".into()),
        (form.sparse, "sparse".into()),
        (form.integer, "integer".into()),
        (inst.op == Op::Gather, format!("component {}", form.gather_component)),
        (inst.op == Op::AtomicImage, format!("atomic {:?}", form.atomic)),
        (form.wide, "wide".into()),
        (form.sampler.is_some(), format!("with r{}", form.sampler.0)),
    ];
    parts.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect::<Vec<_>>().join(" ")
}
