//! Kinds of instruction: an operation with its types and modes, but not its operands. What may go with any operation,
//! such as a predicate or an operand in memory, is a kind of its own.

use std::collections::BTreeSet;

use anyhow::Result;
use kshade::api::Stage;
use kshade::internals::sim::nv50::instruction::*;
use kshade::internals::sim::nv50::{ProgramKind, decode};

pub type Kinds = BTreeSet<String>;

/// The instructions of `code` that start at a word for which `counts` holds.
pub fn instructions(code: &[u8], stage: Stage, counts: impl Fn(usize) -> bool) -> Result<Vec<Instruction>> {
    let kind = match stage {
        Stage::Vertex => ProgramKind::Vertex,
        Stage::Geometry => ProgramKind::Geometry,
        Stage::Fragment => ProgramKind::Fragment,
        _ => ProgramKind::Compute,
    };
    let words: Vec<u32> = code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let instruction = decode(&words[at..], kind)?;
        found.extend(counts(at).then_some(instruction));
        at += instruction.bytes() as usize / 4;
    }
    Ok(found)
}

pub fn add(kinds: &mut Kinds, instruction: &Instruction) {
    kinds.insert(operation(instruction));
    if instruction.marker != Marker::None {
        kinds.insert(format!("marker {:?}", instruction.marker).to_lowercase());
    }
    if instruction.predicate.test != Predicate::ALWAYS && !has_no_predicate(instruction.op) {
        let predicated = Instruction { op: Op::Nop, marker: Marker::None, ..*instruction }.to_string();
        kinds.insert(format!("predicate {}", predicated.split(['(', ' ', ')']).nth(1).unwrap_or_default()));
    }
    for source in &instruction.sources {
        kinds.extend(place(source.operand).map(|place| format!("source in {place}")));
        let modifiers = [(source.negate, "neg"), (source.absolute, "abs"), (source.invert, "not")];
        kinds.extend(modifiers.iter().filter(|it| it.0).map(|it| format!("modifier {}", it.1)));
    }
    kinds.extend(place(instruction.destination).map(|place| format!("result in {place}")));
    if let Op::Texture(texture) = instruction.op {
        let has_offsets = texture.offsets.is_some_and(|offsets| offsets != [0; 3]);
        let traits = [
            (texture.texture != 0, "a later texture"),
            (texture.texture != texture.sampler, "a sampler of another number"),
            (has_offsets, "offsets"),
            (texture.derivatives, "derivatives in any stage"),
        ];
        kinds.extend(traits.iter().filter(|it| it.0).map(|it| format!("tex with {}", it.1)));
    }
}

fn has_no_predicate(op: Op) -> bool {
    use Control::*;
    matches!(op, Op::Control(PushBreak(_) | PushJoin(_) | QuadOn | QuadPop | Barrier { .. }))
}

fn place(operand: Operand) -> Option<String> {
    Some(match operand {
        Operand::Memory(Memory { space, base, .. }) => {
            format!("{}[{}]", &space.to_string()[..1], if base == 0 { "" } else { "$a" })
        }
        Operand::Global { .. } => "g[]".to_owned(),
        Operand::Special(_) => operand.to_string(),
        _ => return None,
    })
}

/// The disassembly, without what names a register, an address or a number.
fn operation(instruction: &Instruction) -> String {
    if let Op::Texture(Texture { op, cube, .. }) = instruction.op {
        return format!("tex{op:?}{}", if cube { " cube" } else { "" }).to_lowercase();
    }
    let mut bare = Instruction {
        form: Form::Long,
        marker: Marker::None,
        predicate: Predicate { test: Predicate::ALWAYS, flags: 0 },
        flags_out: None,
        ..*instruction
    };
    let names_space = matches!(bare.op, Op::Load(_) | Op::Store(_) | Op::LoadNear { .. } | Op::StoreNear { .. });
    if !names_space {
        // An absolute value is all that some conversions do.
        let absolute = matches!(bare.op, Op::Convert(to) if to.from.kind != Kind::Float) && bare.sources[0].absolute;
        bare.sources = [Source { absolute, ..Source::default() }; 3];
    }
    let text = bare.to_string().replace(['(', ')'], " ");
    let words = text.split_whitespace().filter_map(|word| match word.split_once('[') {
        Some(_) => names_space.then(|| format!("{}[]", &word[..1])),
        None if word.starts_with("$a") => Some("$a".to_owned()),
        None => (!word.starts_with(['$', '#']) && !word.starts_with("0x")).then(|| word.to_owned()),
    });
    let multiplied = matches!(bare.op, Op::Interpolate { .. }) && instruction.sources[1].operand != Operand::None;
    words.chain(multiplied.then(|| "multiplied".to_owned())).collect::<Vec<_>>().join(" ")
}
