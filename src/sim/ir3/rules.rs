//! What an encoding can say and a chip cannot do.
//!
//! A form is allowed if Mesa's compiler may emit it for that generation. An instruction whose meaning no source states
//! is refused, so that no guess of the simulator's can pass for evidence.

use anyhow::{Result, bail, ensure};

use super::isa::*;
use super::{Chip, Footprint};

/// Category 2 has room for more, but Mesa keeps its immediates within this.
const MAX_IMMEDIATE: i32 = 511;
const MAX_NOP_REPEAT: u32 = 5;
/// The same for a texture's slot, and for the offset of `ldg`.
const MAX_TEXTURE: u32 = 15;
const MAX_GLOBAL_OFFSET: i32 = 1023;

/// Checks one instruction by itself.
pub fn check_instruction(chip: Chip, footprint: &Footprint, instruction: &Instruction) -> Result<()> {
    let rules = Rules { generation: chip.generation(), footprint, repeat: instruction.repeat };
    rules.since(6, instruction.nops > 0, "(nopN)")?;
    match &instruction.body {
        Body::Flow(flow) => rules.flow(flow),
        Body::Move(mov) => rules.single_move(mov),
        Body::Permute(permute) => rules.permute(permute),
        Body::ActiveMask(destination) => {
            ensure!(destination.is_shared(), "movmsk writes shared registers");
            rules.since(6, true, "movmsk")
        }
        Body::Alu(alu) => rules.alu(alu),
        Body::Texture(texture) => {
            let must_wait = matches!(texture.op, TextureOp::Gradient2 | TextureOp::Gradient3);
            ensure!(instruction.sy || !must_wait, "missing (sy) on {}", texture.op.name());
            rules.texture(texture)
        }
        Body::Memory(memory) => rules.memory(memory),
        Body::Barrier(_) => rules.since(4, true, "a barrier"),
    }
}

struct Rules<'a> {
    generation: u32,
    footprint: &'a Footprint,
    repeat: u32,
}

impl Rules<'_> {
    fn since(&self, generation: u32, used: bool, what: &str) -> Result<()> {
        ensure!(!used || self.generation >= generation, "{what} starts with a{generation}xx");
        Ok(())
    }

    /// Only moves and addressed memory take bytes.
    fn element_or_byte(&self, kind: Type) -> Result<()> {
        if kind == Type::U8 { self.since(5, true, "an 8-bit type") } else { element(kind) }
    }

    /// Checks a per-thread register, and the `further` ones after it.
    fn ordinary(&self, register: Reg, further: u32) -> Result<()> {
        let last = register.plus(further);
        ensure!(last.number < Reg::FIRST_SHARED, "{last} cannot be used here");
        self.footprint.cell(last).map(drop)
    }

    fn ordinary_or_shared(&self, register: Reg, further: u32) -> Result<()> {
        match register.is_shared() && register.plus(further).is_shared() {
            true => self.since(5, true, "a shared register"),
            false => self.ordinary(register, further),
        }
    }

    fn source(&self, source: &Operand) -> Result<()> {
        let further = if source.steps { self.repeat } else { 0 };
        source.register().map_or(Ok(()), |register| self.ordinary_or_shared(register, further))
    }

    fn flow(&self, flow: &Flow) -> Result<()> {
        use FlowOp::*;
        ensure!(self.repeat <= if flow.op == Nop { MAX_NOP_REPEAT } else { 0 }, "too many repeats");
        self.since(6, flow.ends_helpers, "(eq)")?;
        self.since(6, flow.conditions.iter().any(|condition| condition.component > 0), "a predicate beyond p0.x")?;
        match flow.op {
            Nop | Jump | Branch | Kill | End => Ok(()),
            Call | Ret | Emit | Cut => unmodelled(flow.op.name()),
            _ => self.since(6, true, flow.op.name()),
        }
    }

    fn single_move(&self, Move { conversion, destination, source }: &Move) -> Result<()> {
        for (own, other) in [(conversion.from, conversion.to), (conversion.to, conversion.from)] {
            self.element_or_byte(own)?;
            ensure!(!(own.is_byte() && other.is_float()), "cov does not convert between bytes and floats");
        }
        self.source(source)?;
        ensure!(!(source.place.is_relative() && destination.place.is_relative()), "both operands are relative");
        ensure!(!(source.steps && matches!(source.place, Place::Immediate(_))), "(r) on an immediate");
        match destination.register() {
            Some(register @ (Reg::A0 | Reg::A1)) => {
                ensure!(self.repeat == 0 && !conversion.to.is_float(), "an address register takes one integer");
                self.since(6, register == Reg::A1, "a1.x")
            }
            Some(register) => self.ordinary_or_shared(register, self.repeat),
            None => Ok(()),
        }
    }

    fn permute(&self, permute: &Permute) -> Result<()> {
        self.since(5, true, permute.op.name())?;
        element(permute.conversion.from)?;
        element(permute.conversion.to)?;
        permute.sources.iter().try_for_each(|&source| self.ordinary_or_shared(source, 0))?;
        permute.destinations.iter().try_for_each(|&destination| self.ordinary(destination, 0))
    }

    fn alu(&self, alu: &Alu) -> Result<()> {
        use AluOp::*;
        let (op, half) = (alu.op, alu.sources[0].half);
        match op {
            CmpvF | CmpvU | CmpvS | Mgen | GetBit | MadU16 | MadS16 | MadshU16 | SelS16 | SelS32 | SelF16 | SelF32
            | SadS16 | SadS32 => return unmodelled(op.name()),
            Flat | Shrm | Shlm | Shrg | Shlg | Andg => self.since(6, true, op.name())?,
            Bary => self.since(6, self.repeat > 0, "a repeated bary.f")?,
            Rcp => ensure!(self.repeat == 0, "rcp cannot repeat"),
            CountBits => ensure!(half || self.generation < 5, "cbits.b counts only halves from a5xx on"),
            HalfRsq | HalfLog2 | HalfExp2 => ensure!(half, "{} takes a half", op.name()),
            _ => {}
        }
        self.widths(alu)?;
        ensure!(!alu.ends_input || op.fetches_varying(), "(ei) belongs on a varying fetch");
        let saturates = op.domain() == Domain::Float && op != CmpsF && !op.fetches_varying();
        ensure!(!alu.saturate || saturates || matches!(op, AddU | AddS | SubU | SubS), "(sat) does not work here");
        self.alu_destination(alu)?;
        alu.sources.iter().enumerate().try_for_each(|(index, source)| self.alu_source(alu, index, source))?;
        if let (2, [a, b]) = (alu.category, &alu.sources[..]) {
            let immediate = |source: &Operand| matches!(source.place, Place::Immediate(_) | Place::TableFloat(_));
            ensure!(!(is_uniform(a) && is_uniform(b)), "only one source can be a constant or a shared register");
            ensure!(!(immediate(a) && immediate(b)) || op == Flat, "only one source can be an immediate");
        }
        Ok(())
    }

    fn widths(&self, alu: &Alu) -> Result<()> {
        let half = alu.sources[0].half;
        // The face is a half on every chip, and so is an index on its way to a0.x.
        let may_test_face = half && alu.op == AluOp::CmpsS;
        let may_scale_index = matches!(alu.op, AluOp::Shl | AluOp::MulLow);
        self.since(5, half && !may_test_face && !may_scale_index, "arithmetic on halves")?;
        let converts = half != alu.destination.half && !may_test_face;
        ensure!(!converts || self.generation != 4, "an a4xx cannot be trusted to change the width of a result");
        Ok(())
    }

    fn alu_destination(&self, alu: &Alu) -> Result<()> {
        let destination = alu.destination;
        if destination.is_predicate() {
            let is_logic = matches!(alu.op, AluOp::And | AluOp::Or | AluOp::Xor | AluOp::Not);
            ensure!(alu.condition.is_some() || is_logic, "{} cannot write a predicate", alu.op.name());
            ensure!(destination.plus(self.repeat).is_predicate(), "the repeat runs past p0.w");
            self.since(6, is_logic, "logic into a predicate")?;
            self.since(6, destination.plus(self.repeat) != Reg::P0, "a predicate beyond p0.x")
        } else if destination.number == Reg::NONE && alu.op.fetches_varying() && self.repeat == 0 {
            Ok(())
        } else {
            self.ordinary(destination, self.repeat)
        }
    }

    fn alu_source(&self, alu: &Alu, index: usize, source: &Operand) -> Result<()> {
        let (op, domain) = (alu.op, alu.op.domain());
        if op.fetches_varying() {
            let plain = !source.negate && !source.absolute && !source.half;
            return match source.place {
                Place::Immediate(0..) if plain && (index == 0 || op == AluOp::Flat) => Ok(()),
                // The weights of a fetch that only frees the storage are never read.
                Place::Register(_) if plain && index == 1 => Ok(()),
                _ => bail!("a varying fetch takes a location and a pair of full registers"),
            };
        }
        self.source(source)?;
        self.since(6, source.place.is_relative(), "a relative source outside a move")?;
        let has_sign = domain == Domain::Float || op == AluOp::AbsNegS;
        ensure!(!source.absolute || has_sign, "(abs) does not work here");
        ensure!(!source.negate || has_sign || domain == Domain::Bits, "(neg) does not work here");
        match source.place {
            Place::RelativeConstant(0) if index == 2 => bail!("the hardware misreads a third source of c<a0.x + 0>"),
            Place::Immediate(_) | Place::TableFloat(_) if alu.category == 4 => bail!("category 4 takes no immediate"),
            Place::Immediate(_) | Place::TableFloat(_) if source.steps && self.repeat > 0 => {
                bail!("(r) on an immediate")
            }
            Place::Immediate(value) if alu.category == 2 => {
                ensure!(domain != Domain::Float, "an integer immediate in a float operation");
                ensure!(value.abs() <= MAX_IMMEDIATE, "the immediate lies beyond ±{MAX_IMMEDIATE}");
            }
            Place::TableFloat(_) => ensure!(domain == Domain::Float, "a float immediate in an integer operation"),
            _ if is_uniform(source) => {
                ensure!(alu.category != 4, "category 4 takes no constant or shared register");
                ensure!(alu.category != 3 || index != 1, "the second source cannot be a shared register");
            }
            _ => {}
        }
        Ok(())
    }

    fn texture(&self, texture: &Texture) -> Result<()> {
        use TextureOp::*;
        match texture.op {
            GetPosition | TargetPosition | TargetInfo => return unmodelled(texture.op.name()),
            GatherR | GatherG | GatherB | GatherA | GetLod => self.since(4, true, texture.op.name())?,
            FetchSample => self.since(4, true, "isamm")?,
            op => self.since(6, op.is_quad_shuffle(), op.name())?,
        }
        ensure!(!texture.vector_fetch, "a vector isam starts with a7xx");
        if let TextureIndices::Immediate { texture: slot, .. } = texture.binding.indices {
            ensure!(slot <= MAX_TEXTURE, "a texture beyond t#{MAX_TEXTURE} is named by a register");
        }
        ensure!(texture.write_mask != 0, "the write mask is empty");
        element(texture.result)?;
        self.since(6, texture.binding.set.is_some(), "bindless access")?;
        self.ordinary(texture.destination, texture.write_mask.ilog2())?;
        [texture.first, texture.second].iter().flatten().try_for_each(|&source| self.ordinary(source, 0))
    }

    fn memory(&self, memory: &Memory) -> Result<()> {
        let vector = |register: Reg, count: u32| {
            ensure!((1..=4).contains(&count), "an access moves 1 to 4 components");
            self.ordinary(register, count - 1)
        };
        match *memory {
            Memory::Load { element: kind, count, destination: register, address }
            | Memory::Store { element: kind, count, source: register, address } => {
                match address.space {
                    Space::Stage => {
                        self.since(6, true, "local storage")?;
                        ensure!(!kind.is_byte(), "local storage takes no bytes");
                    }
                    Space::Private => self.since(5, true, "private memory")?,
                    Space::Local => self.since(4, true, "shared memory")?,
                    Space::Global => {
                        self.since(6, count > 1, "a global access of several words")?;
                        let is_near = address.offset <= MAX_GLOBAL_OFFSET || matches!(memory, Memory::Store { .. });
                        ensure!(is_near, "the offset of ldg lies beyond {MAX_GLOBAL_OFFSET}");
                    }
                }
                self.element_or_byte(kind)?;
                self.since(5, kind.is_half(), "an access to less than a word")?;
                vector(register, count)
            }
            Memory::Atomic { shape, destination, address, data, .. } => {
                self.since(4, true, "an atomic")?;
                ensure!(
                    matches!((address, data), (Field::Register(_), Field::Register(_))),
                    "an atomic takes registers"
                );
                ensure!(!shape.element.is_half() && shape.count == 1, "an atomic works on one word");
                vector(destination, 1)
            }
            Memory::LoadVarying { element, count, destination, .. } => {
                self.since(4, true, "ldlv")?;
                ensure!(!element.is_half(), "ldlv reads words");
                vector(destination, count)
            }
            Memory::LoadUniform { count, component, destination, .. } => {
                ensure!(component + count <= 4, "ldc reads within one vec4");
                vector(destination, count)
            }
            Memory::StoreConstant { element, .. } if element.is_half() => unmodelled("a 16-bit stc"),
            Memory::CopyUniform { .. } | Memory::StoreConstant { .. } => Ok(()),
            Memory::Shuffle { destination, .. } => vector(destination, 1),
            Memory::Resource(resource) => self.resource(&resource),
        }
    }

    fn resource(&self, resource: &Resource) -> Result<()> {
        let Resource { access, shape, .. } = *resource;
        self.since(4, true, "a storage buffer or image")?;
        self.since(5, access == Access::Load && resource.image_opcode, "ldib")?;
        let is_raw_texel = access == Access::Load && shape.typed && !resource.image_opcode;
        ensure!(!is_raw_texel || shape.count == 1, "ldgb converts no format, and loads one word of a texel");
        element(shape.element)?;
        let may_be_half = shape.typed && resource.a6xx_form && matches!(access, Access::Load | Access::Store);
        ensure!(!shape.element.is_half() || may_be_half, "this access works on words");
        ensure!(!matches!(access, Access::Atomic(_)) || shape.count == 1, "an atomic works on one word");
        [resource.destination, resource.data].iter().flatten().try_for_each(|&register| self.ordinary(register, 0))
    }
}

/// Whether an operand comes over the one port that constants and shared registers have.
fn is_uniform(source: &Operand) -> bool {
    matches!(source.place, Place::Constant(_) | Place::RelativeConstant(_))
        || source.register().is_some_and(Reg::is_shared)
}

fn element(element: Type) -> Result<()> {
    if element.is_byte() { unmodelled("an 8-bit type") } else { Ok(()) }
}

fn unmodelled(what: &str) -> Result<()> {
    bail!("the simulator has no model of {what}")
}
