//! Sorts instructions into kinds. Two of a kind differ only in what the simulator's model of one says of the other:
//! registers, numbers, and modifiers that are kinds of their own.

use kshade::internals::sim::ir3::isa::*;

/// The names whose conditions hold.
fn present<'a>(features: impl IntoIterator<Item = (bool, &'a str)>) -> impl Iterator<Item = &'a str> {
    features.into_iter().filter_map(|(holds, name)| holds.then_some(name))
}

/// An instruction's operation, and each of its modifiers.
pub fn kinds_of(instruction: &Instruction) -> Vec<String> {
    let mut kinds = match &instruction.body {
        Body::Flow(flow) => {
            let is_inverted = flow.conditions.iter().any(|condition| condition.inverted);
            let inverted = if flow.op == FlowOp::Kill { "kill on !p0" } else { "branch on !p0" };
            present([(true, flow.op.name()), (is_inverted, inverted)]).map(String::from).collect()
        }
        Body::Move(mov) => move_kinds(mov),
        Body::Permute(permute) => vec![permute.op.name().into()],
        Body::ActiveMask(_) => return vec!["movmsk".into()],
        Body::Alu(alu) => alu_kinds(alu),
        Body::Texture(texture) => texture_kinds(texture),
        Body::Memory(memory) => memory_kinds(memory),
        Body::Barrier(barrier) => vec![barrier.to_string()],
    };
    let repeated = match &instruction.body {
        Body::Alu(alu) if alu.op.fetches_varying() => "varying fetch with (rptN)".into(),
        Body::Alu(alu) => format!("category {} with (rptN)", alu.category),
        Body::Move(_) => "mov with (rptN)".into(),
        _ => "nop with (rptN)".into(),
    };
    kinds.extend((instruction.repeat > 0).then_some(repeated));
    let Instruction { ss, sy, jp, ul, nops, .. } = *instruction;
    kinds.extend(
        present([(ss, "(ss)"), (sy, "(sy)"), (jp, "(jp)"), (ul, "(ul)"), (nops > 0, "(nopN)")]).map(String::from),
    );
    kinds
}

/// Where an operand lies, unless that is an ordinary register.
fn place(operand: &Operand) -> Option<&'static str> {
    Some(match operand.place {
        Place::Register(_) => {
            operand.register().filter(|register| register.is_shared()).map(|_| "a shared register")?
        }
        Place::Constant(_) => "a constant",
        Place::RelativeRegister(_) => "r<a0.x>",
        Place::RelativeConstant(_) => "c<a0.x>",
        Place::Immediate(_) => "an immediate",
        Place::TableFloat(_) => "a table float",
    })
}

fn move_kinds(Move { conversion: Conversion { from, to, rounding }, destination, source }: &Move) -> Vec<String> {
    // Only the width counts in a copy, and in a narrowing of integers.
    let name = match (from.is_half(), to.is_half()) {
        _ if destination.register() == Some(Reg::A0) => "mova".into(),
        (is_half, _) if from == to => if is_half { "mov of halves" } else { "mov" }.into(),
        (false, true) if !from.is_float() && !to.is_float() => "cov.u32u16".into(),
        _ => format!("cov.{}{}{}", from.name(), to.name(), rounding.name()),
    };
    let places = [("from", source), ("to", destination)].into_iter();
    places.filter_map(|(way, operand)| Some(format!("mov {way} {}", place(operand)?))).chain([name]).collect()
}

fn alu_kinds(alu: &Alu) -> Vec<String> {
    let (half, to_predicate) = (alu.sources[0].half, alu.destination.is_predicate());
    let condition = alu.condition.map(|condition| format!(".{}", condition.name())).unwrap_or_default();
    let name = format!("{}{condition}{}", alu.op.name(), if half { " of halves" } else { "" });
    let modifiers = present([
        (alu.saturate, "(sat)"),
        (alu.ends_input, "(ei)"),
        (alu.sources.iter().any(|source| source.negate), "(neg)"),
        (alu.sources.iter().any(|source| source.absolute), "(abs)"),
        (to_predicate && alu.condition.is_some(), "a comparison into p0"),
        (to_predicate && alu.condition.is_none(), "logic into p0"),
        (!to_predicate && half && !alu.destination.half, "a widened result"),
        (!half && alu.destination.half, "a narrowed result"),
    ]);
    let features = modifiers.chain(alu.sources.iter().filter_map(place));
    features.map(|feature| format!("category {} with {feature}", alu.category)).chain([name]).collect()
}

fn texture_kinds(texture: &Texture) -> Vec<String> {
    // A pair of halves names slots, and a pair of words names bindless descriptors.
    let slots = match texture.binding.indices {
        TextureIndices::Registers { pair, uniform } if pair.half => Some(uniform),
        _ => None,
    };
    let result = format!("({})", texture.result.name());
    let modifiers = present([
        (texture.three_d, ".3d"),
        (texture.array, ".a"),
        (texture.shadow, ".s"),
        (texture.offset, ".o"),
        (slots == Some(true), ".s2en.uniform"),
        (slots == Some(false), ".s2en.nonuniform"),
        (texture.op.has_texture(), &*result),
    ]);
    modifiers.map(|modifier| format!("category 5 with {modifier}")).chain([texture.op.name().into()]).collect()
}

fn atomic_name(op: AtomicOp, element: Type) -> String {
    match op {
        AtomicOp::Min | AtomicOp::Max => format!("{}.{}", op.name(), element.name()),
        _ => op.name().into(),
    }
}

fn descriptor(binding: &Binding) -> Option<&'static str> {
    let mode = if binding.uniform { "a uniform index" } else { "a nonuniform index" };
    matches!(binding.index, Field::Register(_)).then_some(mode)
}

fn memory_kinds(memory: &Memory) -> Vec<String> {
    let addressed = |verb: &str, address: &Address, element: Type| {
        let space = match address.space {
            Space::Global => "g",
            Space::Local => "l",
            Space::Private => "p",
            Space::Stage => "lw",
        };
        let index = if address.index.is_some() { ".a" } else { "" };
        let width = if element.is_half() { format!(".u{}", 8 * element.bytes()) } else { String::new() };
        format!("{verb}{space}{index}{width}")
    };
    let (name, count, mut features) = match memory {
        Memory::Load { element, count, address, .. } => (addressed("ld", address, *element), *count, vec![]),
        Memory::Store { element, count, address, .. } => (addressed("st", address, *element), *count, vec![]),
        Memory::Atomic { op, shape, space, .. } => {
            let space = if *space == Space::Global { "g" } else { "l" };
            (format!("atomic.{space}.{}", atomic_name(*op, shape.element)), 1, vec![])
        }
        Memory::LoadVarying { count, .. } => ("ldlv".into(), *count, vec![]),
        Memory::LoadUniform { count, component, binding, .. } => {
            let features = present([(*component > 0, "an offset")]).chain(descriptor(binding));
            ("ldc".into(), *count, features.map(String::from).collect())
        }
        Memory::Resource(resource) => return resource_kinds(resource),
        Memory::CopyUniform { .. } => ("ldc.k".into(), 1, vec![]),
        Memory::StoreConstant { .. } => ("stc".into(), 1, vec![]),
        Memory::Shuffle { mode, distance, .. } => {
            let by_register = matches!(distance, Field::Register(_)).then(|| "a register".into());
            (format!("shfl.{}", mode.name()), 1, Vec::from_iter(by_register))
        }
    };
    features.extend((count > 1).then(|| "several words".into()));
    features.iter().map(|feature| format!("{name} with {feature}")).chain([name.clone()]).collect()
}

fn resource_kinds(&Resource { access, shape, binding, image_opcode, .. }: &Resource) -> Vec<String> {
    let unit = if image_opcode { "ib" } else { "gb" };
    let (verb, operation) = match access {
        Access::Load => (format!("ld{unit}"), None),
        Access::Store => (format!("st{unit}"), None),
        Access::Atomic(op) => ("atomic".into(), Some(format!("atomic.{}", atomic_name(op, shape.element)))),
        Access::Size => ("resinfo".into(), None),
    };
    let name = format!("{verb}.{}typed.{}d", if shape.typed { "" } else { "un" }, shape.dimensions);
    let several = (shape.count > 1).then(|| format!("{verb} with several words"));
    let texel = (shape.typed && operation.is_none()).then(|| format!("{verb} of {}", shape.element.name()));
    let indexed = descriptor(&binding).map(|mode| format!("storage with {mode}"));
    [Some(name), operation, several, texel, indexed].into_iter().flatten().collect()
}
