//! Reads a program just as it is written: nothing is folded or corrected, and only the markers' links are worked out.

use super::{COMPONENTS, IMAGE_PLACES};
use crate::api::{ResourceKind, Stage, SupplyKind};
use crate::arena;
use crate::ir::*;
use anyhow::{Context, Result, anyhow, bail, ensure};
use hashbrown::HashMap;
use std::fmt::Debug;

/// Fills an empty `interface` and `program`. It is for `verify` to say whether they make sense.
pub fn parse<'a>(
    cx: &'a arena::Context<'a>,
    capabilities: &Capabilities,
    text: &str,
    interface: &mut Interface<'a>,
    program: &mut Program<'a>,
) -> Result<()> {
    let lines = (1..).zip(text.lines().map(|line| line.split(';').next().unwrap_or_default().trim()));
    let (declarations, instructions): (Vec<_>, Vec<_>) =
        lines.filter(|(_, line)| !line.is_empty()).partition(|(_, line)| line.starts_with(char::is_lowercase));
    for (number, line) in declarations {
        declare(interface, &mut Words::of(line)).with_context(|| format!("line {number}"))?;
    }
    let named = (0..).zip(&instructions).filter_map(|(at, (_, line))| Some((line.split_once(" = ")?.0, Value(at))));
    let mut reader = Reader { names: named.collect(), open: Vec::new() };
    let failure = |_| anyhow!("{:?}", cx.error());
    let b = &mut *Builder::new(cx, capabilities, interface, 0).map_err(failure)?;
    for (number, line) in instructions {
        let unnamed = line.split_once(" = ").map_or(line, |(_, rest)| rest);
        reader.instruction(b, unnamed).with_context(|| format!("line {number}"))?;
    }
    b.finish(program).map_err(failure)
}

/// The runs of letters and digits of a declaration or a payload. The punctuation between them is only for the eye.
struct Words<'t>(std::vec::IntoIter<&'t str>);

impl<'t> Words<'t> {
    fn of(text: &'t str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        Self(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().into_iter())
    }

    fn word(&mut self) -> Result<&'t str> {
        self.0.next().context("it ends too early")
    }

    /// A number, after any letters that say what it counts, as in `r3`.
    fn number<T: TryFrom<u32>>(&mut self) -> Result<T> {
        let word = self.word()?;
        let number = word.trim_start_matches(['r', 'v']).parse::<u32>().ok().and_then(|number| number.try_into().ok());
        number.with_context(|| format!("`{word}` is not a number that fits"))
    }

    fn number_after(&mut self, keyword: &str) -> Result<u32> {
        ensure!(self.word()? == keyword, "`{keyword}` is missing");
        self.number()
    }

    fn variant<T: Debug, Number: From<u8>>(&mut self, from_repr: fn(Number) -> Option<T>) -> Result<T> {
        by_name(self.word()?, (0..=u8::MAX).filter_map(|number| from_repr(number.into())))
    }

    fn component(&mut self) -> Result<u32> {
        let word = self.word()?;
        (0..).zip(COMPONENTS).find_map(|(index, name)| (name == word).then_some(index)).context("no such component")
    }

    fn io(&mut self) -> Result<IoAddress> {
        Ok(IoAddress { slot: self.number_after("slot")?, component: self.component()? })
    }
}

fn by_name<T: Debug>(name: &str, mut variants: impl Iterator<Item = T>) -> Result<T> {
    variants.find(|variant| format!("{variant:?}") == name).with_context(|| format!("`{name}` is unknown"))
}

fn declare(interface: &mut Interface, words: &mut Words) -> Result<()> {
    match words.word()? {
        "stage" => interface.stage = words.variant(Stage::from_repr)?,
        "workgroup" => interface.workgroup_size = [words.number()?, words.number()?, words.number()?],
        "supplied_size" => interface.is_size_supplied = true,
        "floats" => interface.float_modes |= FloatModes::from_name(words.word()?).context("no such mode")?,
        "shared" => interface.shared_bytes = words.number()?,
        "scratch" => interface.scratch_bytes = words.number()?,
        "constants" => {
            while words.0.len() != 0 {
                interface.constants.push(words.number()?);
            }
        }
        "unchanging" => {
            interface.resources.get_mut(ResourceId(words.number()?)).context("no such resource")?.is_unchanging = true
        }
        "invariants" => interface.has_invariants = true,
        "vertices" => interface.tessellation.output_vertices = words.number()?,
        "geometry" => {
            let it = &mut interface.geometry;
            (it.input_vertices, it.output_corners) = (words.number()?, words.number()?);
            (it.invocations, it.max_vertices) = (words.number()?, words.number()?);
        }
        "resource" => {
            ensure!(words.number::<u32>()? == interface.resources.len(), "resources are declared in order");
            let (kind, set, binding) = (words.variant(ResourceKind::from_repr)?, words.number()?, words.number()?);
            let (count, bytes) = (words.number_after("count")?, words.number_after("bytes")?);
            interface.resources.push(ResourceDecl { kind, set, binding, count, bytes, ..ResourceDecl::default() });
        }
        "variable" => {
            let (id, ty, width) = (VariableId(words.number()?), words.word()?.parse()?, words.number()?);
            let (length, source_id) = (words.number_after("x")?, id.0.into());
            interface.variables.resize(interface.variables.len().max(source_id + 1), Variable::default());
            interface.variables[id] = Variable { ty, width, length, source_id };
        }
        other => bail!("`{other}` declares nothing"),
    }
    Ok(())
}

struct Reader<'t> {
    names: HashMap<&'t str, Value>,
    /// For each open construct, its first marker and the one that began its current arm.
    open: Vec<(Value, Value)>,
}

impl Reader<'_> {
    fn instruction(&mut self, b: &mut Builder, line: &str) -> Result<()> {
        let (head, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut suffixes = head.split('.');
        let mut inst = Inst::new(by_name(suffixes.next().unwrap_or_default(), Op::ALL.iter().copied())?, []);
        for suffix in suffixes {
            inst = match Flags::from_name(&suffix.to_uppercase()) {
                Some(flag) => inst.with_flags(flag),
                None => inst.with_type(suffix.parse().with_context(|| format!("`{suffix}` is no type or flag"))?),
            };
        }
        let mut parts = rest.split(',').map(str::trim).filter(|part| !part.is_empty());
        if !matches!(inst.op.payload(), Payload::None | Payload::Link) {
            inst = with_payload(inst, parts.next().unwrap_or_default())?;
        }
        let operands = if inst.op.is_image() {
            self.image_operands(parts)?.list().to_vec()
        } else {
            parts.map(|name| self.value(name)).collect::<Result<_>>()?
        };
        ensure!(inst.op.is(Traits::LIST) || operands.len() <= inst.op.arity() as usize, "it has too many operands");
        let at = b.append_verbatim(inst, &operands);
        if inst.op.is(Traits::MARKER) { self.link(&mut b.program, at) } else { Ok(()) }
    }

    fn value(&self, name: &str) -> Result<Value> {
        let found = if name == "_" { Some(&Value::NONE) } else { self.names.get(name) };
        found.copied().with_context(|| format!("`{name}` names no value"))
    }

    fn image_operands<'p>(&self, parts: impl Iterator<Item = &'p str>) -> Result<ImageOperands> {
        let mut operands = ImageOperands::default();
        for part in parts {
            let (role, name) = part.split_once(' ').context("an image's operand needs its role")?;
            let mut words = Words::of(role);
            let role = words.word()?;
            let (first, _) = IMAGE_PLACES.into_iter().find(|place| place.1 == role).context("no such role")?;
            let place = first + words.number().unwrap_or(0);
            *operands.0.0.get_mut(place as usize).context("no such place")? = self.value(name)?;
        }
        Ok(operands)
    }

    fn link(&mut self, program: &mut Program, at: Value) -> Result<()> {
        let op = program[at].op;
        if matches!(op, Op::If | Op::Loop) {
            self.open.push((at, at));
            return Ok(());
        }
        let (opening, arm) = self.open.pop().context("nothing is open")?;
        program.insts[at] = program[at].linked_to(opening);
        if op != Op::BreakIf {
            program.insts[arm] = program[arm].linked_to(at);
        }
        match op {
            Op::BreakIf => self.open.push((opening, arm)),
            Op::Else => self.open.push((opening, at)),
            _ => {}
        }
        Ok(())
    }
}

fn with_payload(inst: Inst, text: &str) -> Result<Inst> {
    let words = &mut Words::of(text);
    Ok(match inst.op.payload() {
        Payload::None | Payload::Link => inst,
        Payload::Bits => inst.with_bits(constant(inst.ty(), text).with_context(|| format!("`{text}` is no constant"))?),
        Payload::Index => inst.with_index(words.number()?),
        Payload::Length => inst.with_length(words.number()?),
        Payload::System => inst.with_system_value(words.variant(SystemValue::from_repr)?, words.number()?),
        Payload::Supplied => inst.with_supplied(words.variant(SupplyKind::from_repr)?, words.number()?),
        Payload::Io => inst.with_io(words.io()?),
        Payload::Interpolated => inst.with_io(words.io()?).with_interpolation(Interpolation {
            sampling: words.variant(Sampling::from_repr)?,
            linear: words.0.any(|word| word == "linear"),
        }),
        Payload::Patch => inst.with_io(words.io()?).with_slot_count(words.number_after("of")?),
        Payload::Vector => inst.with_vector_layout(VectorLayout {
            width: words.number_after("width")?,
            step: words.number_after("step")?,
        }),
        Payload::Variable => inst
            .with_variable(VariableId(words.number()?))
            .with_element(words.number()?)
            .with_component(words.component()?),
        Payload::Resource => inst.with_resource(ResourceId(words.number()?)),
        Payload::Offset => inst.with_offset(words.number()?),
        Payload::Buffer => inst.with_resource(ResourceId(words.number()?)).with_offset(words.number()?),
        Payload::Atomic => inst.with_atomic(words.variant(AtomicOp::from_repr)?, words.number()?),
        Payload::BufferAtomic => {
            let op = words.variant(AtomicOp::from_repr)?;
            inst.with_resource(ResourceId(words.number()?)).with_atomic(op, words.number()?)
        }
        Payload::Image => inst.with_resource(ResourceId(words.number()?)).with_image_form(image_form(words)?),
        Payload::Pattern => inst.with_lane_pattern(match words.word()? {
            "Xor" => LanePattern::Xor(words.number()?),
            "Rotate" => LanePattern::Rotate { by: words.number()?, cluster: words.number_after("of")?.try_into()? },
            "Broadcast" => LanePattern::QuadBroadcast(words.number()?),
            "Swap" => LanePattern::QuadSwap(words.number()?),
            other => bail!("`{other}` is no pattern of lanes"),
        }),
        Payload::Reduction => inst.with_reduction(Reduction {
            op: by_name(words.word()?, Reduction::OPS.into_iter())?,
            cluster: words.number_after("of")?,
        }),
        Payload::Fence => {
            let fences =
                words.0.by_ref().map(|name| Fence::from_name(name).with_context(|| format!("`{name}` is unknown")));
            Inst::barrier(fences.collect::<Result<_>>()?)
        }
    })
}

fn constant(ty: Type, text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if ty == Type::Bool => text.parse::<bool>().ok().map(u32::from),
        None if text.contains('.') => {
            text.parse().ok().map(if ty == Type::Half { eval::to_half } else { f32::to_bits })
        }
        None => text.parse::<i64>().ok().map(|integer| integer as u32 & ty.mask() as u32),
    }
}

fn image_form(words: &mut Words) -> Result<ImageForm> {
    let mut form = ImageForm { dim: words.variant(Dim::from_repr)?, ..ImageForm::default() };
    while let Some(word) = words.0.next() {
        match word {
            "arrayed" => form.arrayed = true,
            "multisampled" => form.multisampled = true,
            "sparse" => form.sparse = true,
            "integer" => form.integer = true,
            "component" => form.gather_component = words.number()?,
            "atomic" => form.atomic = words.variant(AtomicOp::from_repr)?,
            "wide" => form.wide = true,
            "with" => form.sampler = ResourceId(words.number()?),
            _ => bail!("`{word}` is unknown"),
        }
    }
    Ok(form)
}
