//! Gathers from the methods and from memory what one stage runs on: its code, its constants and its textures.

use anyhow::{Context, Result, ensure};

use super::super::instruction::{Control, Marker, Op, Predicate, Texture};
use super::super::methods::{compute, graphics};
use super::super::{Chip, Gpu, ProgramKind, decode};
use super::caches::Reader;
use super::{Engine, MEMORY_OBJECT, stage_number};

/// Instruction fetch runs ahead, and faults on what is not mapped.
const PREFETCH_BYTES: usize = 4096;
const SEGMENT_ALIGNMENT: u64 = 256;
const STRIPED: u32 = 2;
const THIRTY_TWO_WARPS: u32 = 7;

/// A program's instructions, and those among them that name a texture.
pub struct Code {
    kind: ProgramKind,
    start: u32,
    bytes: Vec<u8>,
    textures: Vec<Texture>,
}

impl Engine<'_> {
    /// No method tells a program's length. It ends where nothing falls through and nothing jumps further.
    pub(super) fn code(&self, kind: ProgramKind) -> Result<Code> {
        let (segment, start) = match kind {
            ProgramKind::Compute => (compute::CP_ADDRESS, compute::CP_START_ID),
            ProgramKind::Fragment => (graphics::FP_ADDRESS, graphics::FP_START_ID),
            ProgramKind::Geometry => (graphics::GP_ADDRESS, graphics::GP_START_ID),
            ProgramKind::Vertex => (graphics::VP_ADDRESS, graphics::VP_START_ID),
        };
        let (segment, start) = (self.methods(kind).address(segment)?, self.methods(kind).required(start)?);
        ensure!(segment.is_multiple_of(SEGMENT_ALIGNMENT), "the code segment at {segment:#x} is not aligned");
        let (address, memory) = (segment + u64::from(start), &self.machine.memory);
        let (mut length, mut furthest, mut textures) = (0, start, Vec::new());
        loop {
            let next = memory.read(address + u64::from(length), 8).context("the code has no end")?.as_chunks().0;
            let instruction = decode(&[next[0], next[1]].map(u32::from_le_bytes), kind);
            let instruction = instruction.with_context(|| format!("at {length:#x}"))?;
            length += instruction.bytes();
            let leaves = match instruction.op {
                Op::Texture(texture) => {
                    textures.push(texture);
                    false
                }
                Op::Control(control) => {
                    use Control::*;
                    if let Branch(target) | PushBreak(target) | PushJoin(target) = control {
                        furthest = furthest.max(target);
                    }
                    matches!(control, Branch(_) | Return) && instruction.predicate.test == Predicate::ALWAYS
                }
                _ => false,
            };
            if (leaves || instruction.marker == Marker::Exit) && start + length > furthest {
                break;
            }
        }
        self.caches.read(Reader::CodeAndConstants, address, length.into())?;
        let fetched =
            memory.read(address, length as usize + PREFETCH_BYTES).context("instruction fetch reads ahead")?;
        Ok(Code { kind, start, bytes: fetched[..length as usize].to_vec(), textures })
    }

    pub(super) fn load<'c>(&self, code: &'c Code) -> Result<Gpu<'c>> {
        let kind = code.kind;
        self.check_context(kind)?;
        self.check_warp_memory(kind)?;
        let mut gpu = Gpu::new(self.chip, &code.bytes, code.start, self.machine.poison);
        gpu.methods = self.methods(kind).clone();
        gpu.step_limit = self.machine.step_limit.unwrap_or(gpu.step_limit);
        for (&bank, buffer) in &self.slots[stage_number(kind)].constants {
            let defined = self.constant_buffers.get(buffer);
            let &(address, bytes) = defined.with_context(|| format!("the buffer of c{bank}[] is not defined"))?;
            self.caches.read(Reader::CodeAndConstants, address, bytes.into())?;
            gpu.constants[bank as usize] = Some(self.mapped_words(address, bytes as usize).0);
        }
        gpu.samplers = self.slots[stage_number(kind)].samplers.keys().map(|&slot| slot as u8).collect();
        for texture in &code.textures {
            self.load_texture(kind, texture, &mut gpu).with_context(|| format!("in $t{}", texture.texture))?;
        }
        Ok(gpu)
    }

    /// The values that the simulated cores assume.
    fn check_context(&self, kind: ProgramKind) -> Result<()> {
        let (methods, is_compute) = (self.methods(kind), kind == ProgramKind::Compute);
        let (objects, warps, isa_flags) = match is_compute {
            true => (compute::DMA_LOCAL..=compute::DMA_TEXTURE, compute::LOCAL_WARPS_LOG_ALLOC, compute::ISA_FLAGS),
            false => {
                (graphics::DMA_VTXBUF..=graphics::DMA_TEXTURE, graphics::LOCAL_WARPS_LOG_ALLOC, graphics::ISA_FLAGS)
            }
        };
        objects.step_by(4).try_for_each(|object| methods.require(&[(object, MEMORY_OBJECT)]))?;
        methods.require(&[
            (warps, THIRTY_TWO_WARPS),
            (warps + 4, 1),
            (warps + 8, THIRTY_TWO_WARPS),
            (warps + 12, 1),
        ])?;
        methods.required(isa_flags)?;
        if is_compute {
            use compute::*;
            methods.require(&[
                (DMA_GLOBAL, MEMORY_OBJECT),
                (REG_MODE, STRIPED),
                (LANES32_ENABLE, 1),
                (LINKED_TSC, 0),
            ])?;
            methods.require(&[(UNK0290, 1), (UNK02A0, 1), (UNK0384, 0x100), (GRIDID, 1)])
        } else {
            use graphics::*;
            methods.require(&[(REG_MODE, STRIPED), (UNK1400_LANES, 0xf), (LINKED_TSC, 0)])?;
            methods.require(&[(PIXEL_CENTER_INTEGER, 0), (FRAG_COLOR_CLAMP_EN, 0), (VERTEX_TWO_SIDE_ENABLE, 0)])?;
            methods.require(&[(COND_MODE, 1), (PROVOKING_VERTEX_LAST, 0)])
        }
    }

    /// Each warp that the chip can hold has a place of its own for its `l[]`, and one for its stack.
    fn check_warp_memory(&self, kind: ProgramKind) -> Result<()> {
        let multiprocessors = if self.chip == Chip::G80 { 8 * 2 } else { 4 * 3 };
        let [local, stack] = match kind {
            ProgramKind::Compute => [compute::LOCAL_ADDRESS, compute::STACK_ADDRESS],
            _ => [graphics::LOCAL_ADDRESS, graphics::STACK_ADDRESS],
        };
        let mut places = Vec::new();
        // Mesa reserves 512 bytes a warp for a `STACK_SIZE_LOG` of 4.
        for (name, method, unit) in [("l[]", local, 32 * 8), ("the stack", stack, 32)] {
            let log = self.methods(kind).required(method + 8)?;
            if log != 0 {
                let (address, bytes) =
                    (self.methods(kind).address(method)?, (32 * multiprocessors * unit) << log.min(16));
                self.machine.memory.require_lent(name, address, bytes)?;
                places.push(address..address + bytes);
            }
        }
        let is_apart =
            |one: &std::ops::Range<u64>, other: &std::ops::Range<u64>| one.end <= other.start || other.end <= one.start;
        ensure!(places.windows(2).all(|pair| is_apart(&pair[0], &pair[1])), "l[] and the stack overlap");
        Ok(())
    }
}
