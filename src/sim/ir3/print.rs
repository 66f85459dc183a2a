//! Prints instructions in the syntax of Mesa's disassembler, oddities included, so that the two can be compared.

use std::fmt::{self, Display, Formatter};

use half::f16;

use super::isa::*;

const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn signed_suffix(offset: i32) -> String {
    if offset == 0 { String::new() } else { format!("{offset:+}") }
}

fn set_suffix(set: Option<u32>) -> String {
    set.map(|set| format!(".base{set}")).unwrap_or_default()
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (half, component) = (when(self.half, "h"), COMPONENTS[usize::from(self.number % 4)]);
        match self.number / 4 {
            _ if self.is_address() => write!(f, "{half}a0.{component}"),
            _ if self.is_predicate() => write!(f, "{half}p0.{component}"),
            vec4 => write!(f, "{half}r{vec4}.{component}"),
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Field::Register(register) => register.fmt(f),
            Field::Immediate(value) => value.fmt(f),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let ends_helpers = matches!(&self.body, Body::Flow(flow) if flow.ends_helpers);
        let saturate = matches!(&self.body, Body::Alu(alu) if alu.saturate);
        for (set, flag) in [(self.sy, "sy"), (self.ss, "ss"), (ends_helpers, "eq"), (self.jp, "jp"), (saturate, "sat")]
        {
            if set {
                write!(f, "({flag})")?;
            }
        }
        if self.repeat > 0 && !matches!(self.body, Body::ActiveMask(_)) {
            write!(f, "(rpt{})", self.repeat)?;
        }
        if self.nops > 0 && !self.fetches_varying() {
            write!(f, "(nop{}) ", self.nops)?;
        }
        f.write_str(when(self.ul, "(ul)"))?;
        match &self.body {
            Body::Flow(flow) => flow.fmt(f),
            Body::Move(mov) => mov.fmt(f),
            Body::Permute(permute) => permute.fmt(f),
            Body::ActiveMask(destination) => write!(f, "movmsk.w{} {destination}", 32 * (self.repeat + 1)),
            // Mesa prints the nops of a varying fetch as the `(r)` bits that hold them.
            Body::Alu(alu) if alu.op.fetches_varying() => {
                let mut shown = alu.clone();
                (0..2).for_each(|index| shown.sources[index].steps |= self.nops >> index & 1 == 1);
                shown.fmt(f)
            }
            Body::Alu(alu) => alu.fmt(f),
            Body::Texture(texture) => texture.fmt(f),
            Body::Memory(memory) => memory.fmt(f),
            Body::Barrier(barrier) => barrier.fmt(f),
        }
    }
}

impl Display for Flow {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let condition = |p: &Predicate| format!("{}{}", when(p.inverted, "!"), Reg::P0.plus(p.component));
        let operands =
            list(self.conditions.iter().map(condition).chain(self.offset.map(|offset| format!("#{offset}"))));
        write!(f, "{}{}{operands}", self.op.name(), when(!operands.is_empty(), " "))
    }
}

fn operand(operand: &Operand, category: u32) -> String {
    let half = when(operand.half, "h");
    let relative = |file: char, offset: i16| match offset {
        0 if category != 3 => format!("{half}{file}<a0.x>"),
        _ => format!("{half}{file}<a0.x + {offset}>"),
    };
    let place = match operand.place {
        Place::Register(number) => Reg { number, half: operand.half }.to_string(),
        Place::Constant(number) => format!("{half}c{}.{}", number / 4, COMPONENTS[usize::from(number % 4)]),
        Place::RelativeRegister(offset) => relative('r', offset),
        Place::RelativeConstant(offset) => relative('c', offset),
        Place::Immediate(value) if operand.half && category != 3 => format!("h({value})"),
        Place::Immediate(value) => value.to_string(),
        Place::TableFloat(index) => format!("{half}({})", FLOAT_TABLE[usize::from(index)].0),
    };
    let modifier = ["", "(neg)", "(abs)", "(absneg)"][usize::from(operand.negate) + 2 * usize::from(operand.absolute)];
    format!("{modifier}{}{place}", when(operand.steps, "(r)"))
}

/// An immediate of category 1; floats as C's `%f` prints them.
fn typed_immediate(value: i32, element: Type) -> String {
    let float = |x: f32| if x.is_nan() { format!("{}nan", when(x.is_sign_negative(), "-")) } else { format!("{x:.6}") };
    match element {
        Type::F16 => format!("h({})", float(f16::from_bits(value as u16).to_f32())),
        Type::F32 => format!("({})", float(f32::from_bits(value as u32))),
        Type::U32 if value as u32 > 0x1000 => format!("{value:#x}"),
        Type::S16 => (value as i16).to_string(),
        Type::S32 => value.to_string(),
        _ => (value as u32).to_string(),
    }
}

impl Display for Move {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Conversion { from, to, rounding } = self.conversion;
        let (rounding, steps) = (rounding.name(), when(self.source.steps, "(r)"));
        let source = match self.source.place {
            Place::Immediate(value) => typed_immediate(value, from),
            _ => operand(&self.source, 1),
        };
        match (self.destination.register(), from, to) {
            (Some(Reg::A0), Type::S16, Type::S16) => write!(f, "mova {rounding}a0.x, {steps}{source}"),
            (Some(Reg::A1), Type::U16, Type::U16) => write!(f, "mova1 {rounding}a1.x, {steps}{source}"),
            _ => {
                let (name, destination) = (if from == to { "mov" } else { "cov" }, operand(&self.destination, 1));
                write!(f, "{name}.{}{} {rounding}{destination}, {source}", from.name(), to.name())
            }
        }
    }
}

impl Display for Permute {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Conversion { from, to, rounding } = self.conversion;
        let destinations = self.destinations.iter().take(if self.op == PermuteOp::Gather { 1 } else { 4 });
        let sources = self.sources.iter().take(if self.op == PermuteOp::Scatter { 1 } else { 4 });
        let operands = list(destinations.chain(sources));
        write!(f, "{}.{}{} {}{operands}", self.op.name(), from.name(), to.name(), rounding.name())
    }
}

impl Display for Alu {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.op.name())?;
        if let Some(condition) = self.condition {
            write!(f, ".{}", condition.name())?;
        }
        let sources = list(self.sources.iter().map(|source| operand(source, self.category)));
        write!(f, " {}{}, {sources}", when(self.ends_input, "(ei)"), self.destination)
    }
}

impl Display for Texture {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.op.name())?;
        let modifiers = [
            (self.three_d, ".3d"),
            (self.array, ".a"),
            (self.offset, ".o"),
            (self.projected, ".p"),
            (self.shadow, ".s"),
        ];
        modifiers.iter().try_for_each(|&(set, text)| f.write_str(when(set, text)))?;
        let mut operands: Vec<_> =
            [Some(self.destination), self.first, self.second].iter().flatten().map(Reg::to_string).collect();
        let TextureBinding { indices, set, uses_a1 } = self.binding;
        match indices {
            TextureIndices::Immediate { texture, sampler } => {
                operands.extend(self.op.has_sampler().then(|| format!("s#{sampler}")));
                operands.extend((self.op.has_texture() && !uses_a1).then(|| format!("t#{texture}")));
            }
            TextureIndices::Registers { pair, uniform } => {
                write!(f, ".s2en.{}uniform", when(!uniform, "non"))?;
                operands.push(pair.to_string());
            }
        }
        operands.extend(uses_a1.then(|| "a1.x".to_owned()));
        write!(f, "{}{} ", set_suffix(set), when(self.op == TextureOp::Fetch && !self.vector_fetch, ".1d"))?;
        if !self.op.is_fine_derivative() {
            write!(f, "({})", self.result.name())?;
        }
        let mask: String = (0..4).filter(|bit| self.write_mask >> bit & 1 == 1).map(|bit| COMPONENTS[bit]).collect();
        write!(f, "({mask}){}", operands.join(", "))
    }
}

impl Address {
    /// What follows `ld` or `st` in the mnemonic.
    fn mnemonic(&self) -> &'static str {
        match self.space {
            Space::Global if self.index.is_some() => "g.a",
            Space::Global => "g",
            Space::Local => "l",
            Space::Private => "p",
            Space::Stage => "lw",
        }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (space, base, offset) = (&self.mnemonic()[..1], self.base, signed_suffix(self.offset));
        match self.index {
            None => write!(f, "{space}[{base}{offset}]"),
            Some((index, 2)) => write!(f, "{space}[{base}+({index}{offset})<<2]"),
            Some((index, shift)) => write!(f, "{space}[{base}+{index}<<{shift}{offset}<<2]"),
        }
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}typed.{}d.{}.{}", when(!self.typed, "un"), self.dimensions, self.element.name(), self.count)
    }
}

impl Binding {
    fn mode(&self) -> String {
        let mode = match self.index {
            Field::Immediate(_) => "imm",
            Field::Register(_) if self.uniform => "uniform",
            Field::Register(_) => "nonuniform",
        };
        format!("{mode}{}", set_suffix(self.set))
    }
}

impl Display for Memory {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        // Mesa marks a half register here only in `ldp`, `ldg` and `stg`.
        let shown = |register: Reg, marked: bool| Reg { half: register.half && marked, ..register };
        match *self {
            Memory::Load { element, count, destination, address } => {
                let destination = shown(destination, matches!(address.space, Space::Global | Space::Private));
                write!(f, "ld{}.{} {destination}, {address}, {count}", address.mnemonic(), element.name())
            }
            Memory::Store { element, count, source, address } => {
                let source = shown(source, address.space == Space::Global);
                write!(f, "st{}.{} {address}, {source}, {count}", address.mnemonic(), element.name())
            }
            Memory::Atomic { op, shape, space: Space::Global, destination, address, data } => {
                write!(f, "atomic.g.{}.{shape}.g {destination}, {address}, {data}", op.name())
            }
            Memory::Atomic { op, shape, destination, address, data, .. } => {
                write!(f, "atomic.{}.{shape}.l {destination}, l[{address}], {data}", op.name())
            }
            Memory::LoadVarying { element, count, destination, location } => {
                write!(f, "ldlv.{} {}, l[{location}], {count}", element.name(), shown(destination, false))
            }
            Memory::LoadUniform { count, component, destination, vec4, binding } => {
                write!(f, "ldc.offset{component}.{count}.{} {destination}, {vec4}, {}", binding.mode(), binding.index)
            }
            Memory::CopyUniform { vec4_count, vec4, binding } => {
                write!(f, "ldc.{vec4_count}.k.{} c[a1.x], {vec4}, {}", binding.mode(), binding.index)
            }
            Memory::StoreConstant { element, count, source, offset, uses_a1 } => {
                let place = if uses_a1 { format!("a1.x{}", signed_suffix(offset as i32)) } else { offset.to_string() };
                write!(f, "stc.{} c[{place}], {}, {count}", element.name(), shown(source, false))
            }
            Memory::Shuffle { mode, element, destination, source, distance } => {
                write!(f, "shfl.{}.{} {destination}, {source}, {distance}", mode.name(), element.name())
            }
            Memory::Resource(resource) => resource.fmt(f),
        }
    }
}

impl Display for Resource {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Resource { shape, binding, coordinates, byte_offset, .. } = *self;
        let [destination, data] = [self.destination, self.data].map(|register| register.map(Field::Register));
        if self.a6xx_form {
            match self.access {
                Access::Load => f.write_str("ldib.b"),
                Access::Store => f.write_str("stib.b"),
                Access::Atomic(op) => write!(f, "atomic.b.{}", op.name()),
                Access::Size => f.write_str("resinfo.b"),
            }?;
            let operands = list([destination.or(data), coordinates, Some(binding.index)].iter().flatten());
            return write!(f, ".{shape}.{} {operands}", binding.mode());
        }
        let unit = if self.image_opcode { "ib" } else { "gb" };
        let (name, sources) = match self.access {
            Access::Load => (format!("ld{unit}.{shape}"), [byte_offset, coordinates, None]),
            Access::Store => (format!("st{unit}.{shape}"), [data, coordinates, byte_offset]),
            Access::Atomic(op) => (format!("atomic.s.{}.{shape}.g", op.name()), [data, coordinates, byte_offset]),
            Access::Size => (format!("resinfo.{}.{}d", shape.element.name(), shape.dimensions), [None; 3]),
        };
        let head = destination.iter().map(Field::to_string).chain([format!("g[{}]", binding.index)]);
        write!(f, "{name} {}", list(head.chain(sources.iter().flatten().map(Field::to_string))))
    }
}

impl Display for Barrier {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(if self.waits_for_group { "bar" } else { "fence" })?;
        let scopes = [(self.global, ".g"), (self.local, ".l"), (self.reads, ".r"), (self.writes, ".w")];
        scopes.iter().try_for_each(|&(set, text)| f.write_str(when(set, text)))
    }
}
