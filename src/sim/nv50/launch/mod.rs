//! Acts as the driver: launches a compiler result on one run of a case, through the result's tables alone.

mod raster;
mod resources;
mod stages;
mod surface;

use anyhow::{Context, Result, bail, ensure};

pub use raster::fragment_lane;
pub use surface::Surface;

use super::methods::{compute, graphics};
use super::{Chip, Gpu};
use crate::api::{Compiled, RegisterSpace, Stage, Supply, SupplyKind, SupplyPlace, Target};
use crate::sim::case::{Outcome, Run};

/// Just below a carry into the high part of a branch target, so that a relocation must get both parts right.
const CODE_ADDRESS: u32 = 0x7_ffc0;
/// The fewest registers that a program is given.
const MIN_REGISTERS: u32 = 4;
const CONSTANT_BANK_WORDS: usize = 1 << 14;

/// Runs `compiled`, whose output buffer is `code`. Registers and memory start filled with `poison`.
pub fn run(compiled: &Compiled, code: &[u8], run: &Run, poison: u32) -> Result<Outcome> {
    let summary = &compiled.summary;
    let chip = match summary.target {
        Target::Nv50 => Chip::G80,
        Target::Nva3 => Chip::Gt215,
        target => bail!("{target:?} is not a Tesla"),
    };
    let (class, allocation) = match summary.stage {
        Stage::Vertex => (RegisterSpace::Method3d, graphics::VP_REG_ALLOC_TEMP),
        Stage::Fragment => (RegisterSpace::Method3d, graphics::FP_REG_ALLOC_TEMP),
        Stage::Compute => (RegisterSpace::MethodCompute, compute::CP_REG_ALLOC_TEMP),
        stage => bail!("Tesla has no {stage:?} stage"),
    };
    let placed = relocate(compiled, code)?;
    let mut gpu = Gpu::new(chip, &placed, CODE_ADDRESS, poison);
    for write in compiled.registers.iter() {
        ensure!(write.space == class, "method {:#x} is not of the stage's class", write.offset);
        gpu.methods.write(write.offset, gpu.methods.or_zero(write.offset) & !write.mask | write.value & write.mask);
    }
    let registers = gpu.methods.required(allocation)?;
    ensure!(
        registers <= summary.registers.max(MIN_REGISTERS),
        "{registers} registers are allocated, but fewer reported"
    );
    check_allocations(compiled, &gpu)?;

    let launch = Launch { compiled, code, run };
    launch.bind(&mut gpu)?;
    let outcome = match summary.stage {
        Stage::Vertex => launch.vertex(&mut gpu),
        Stage::Fragment => launch.fragment(&mut gpu),
        _ => launch.dispatch(&mut gpu),
    };
    Ok(launch.keep_untouched(outcome?))
}

/// A driver sizes the memory for `l[]` and the stack from the summary, so the methods may not ask for more.
fn check_allocations(compiled: &Compiled, gpu: &Gpu) -> Result<()> {
    let summary = &compiled.summary;
    let (local, stack) = match summary.stage {
        Stage::Compute => (compute::LOCAL_SIZE_LOG, compute::STACK_SIZE_LOG),
        _ => (graphics::LOCAL_SIZE_LOG, graphics::STACK_SIZE_LOG),
    };
    // Mesa reserves 512 bytes a warp for a `STACK_SIZE_LOG` of 4.
    for (name, method, unit, reported) in
        [("l[]", local, 8, summary.scratch_stride), ("stack", stack, 32, summary.stack_bytes)]
    {
        let log = gpu.methods.or_zero(method);
        let taken = if log == 0 { 0 } else { unit << log.min(32) };
        ensure!(taken == u64::from(reported), "the {name} takes {taken} bytes, but {reported} are reported");
    }
    Ok(())
}

fn section<'a>(code: &'a [u8], name: &str, offset: u32, bytes: u32) -> Result<&'a [u8]> {
    let section = code.get(offset as usize..).and_then(|rest| rest.get(..bytes as usize));
    section.with_context(|| format!("the {name} are outside the output buffer"))
}

/// The instructions, with their targets moved to [`CODE_ADDRESS`].
fn relocate(compiled: &Compiled, code: &[u8]) -> Result<Vec<u8>> {
    // A target counts words: 16 bits from bit 11, and 6 more from bit 46.
    const LOW: u64 = 0xffff << 11;
    const HIGH: u64 = 0x3f << 46;
    let summary = &compiled.summary;
    let mut placed = section(code, "instructions", 0, summary.code_bytes)?.to_vec();
    let relocations =
        section(code, "relocations", summary.relocations_offset, summary.relocation_count.saturating_mul(4))?;
    for offset in super::decode::words(relocations)? {
        let bytes = placed.get_mut(offset as usize..).and_then(|rest| rest.first_chunk_mut());
        let bytes = bytes.with_context(|| format!("the relocation at {offset:#x} is outside the code"))?;
        let bits = u64::from_le_bytes(*bytes);
        ensure!(
            offset.is_multiple_of(8) && bits & 3 == 3,
            "the relocation at {offset:#x} is not on a control instruction"
        );
        let target = ((bits & LOW) >> 11 | (bits & HIGH) >> 30) + u64::from(CODE_ADDRESS / 4);
        *bytes = (bits & !(LOW | HIGH) | target << 11 & LOW | target << 30 & HIGH).to_le_bytes();
    }
    Ok(placed)
}

#[derive(Clone, Copy)]
struct Launch<'a> {
    compiled: &'a Compiled,
    code: &'a [u8],
    run: &'a Run,
}

impl Launch<'_> {
    /// Writes each supplied value to its method, or to its place in `c0[]`.
    fn supply(&self, gpu: &mut Gpu, layer: u32) -> Result<()> {
        for supply in self.compiled.supplies.iter() {
            let (value, words) = (self.value(supply, layer)?, supply.words as usize);
            // Push constants past the end of the run's are never read.
            let partial = supply.kind == SupplyKind::PushConstants;
            ensure!(partial || words <= value.len(), "{supply:?} asks for more words than there are");
            match supply.place {
                SupplyPlace::Register => {
                    let methods = (supply.offset..).step_by(4).take(words);
                    methods.zip(value).for_each(|(method, word)| gpu.methods.write(method, word));
                }
                SupplyPlace::Constant => {
                    let (bank, first) = (gpu.constants[0].get_or_insert_default(), supply.offset as usize);
                    ensure!(first + words <= CONSTANT_BANK_WORDS, "{supply:?} is beyond c0[]");
                    bank.resize(bank.len().max(first + words), gpu.poison);
                    bank[first..][..words].iter_mut().zip(value).for_each(|(place, word)| *place = word);
                }
            }
        }
        Ok(())
    }

    fn value(&self, supply: &Supply, layer: u32) -> Result<Vec<u32>> {
        let (run, summary, index) = (self.run, &self.compiled.summary, supply.index as usize);
        let from_index = |words: &[u32]| words.get(index..).unwrap_or_default().to_vec();
        let builtin = |name| vec![run.builtin(name, 0).unwrap_or(0)];
        Ok(match supply.kind {
            SupplyKind::CodeAddress => vec![CODE_ADDRESS],
            SupplyKind::Literals => {
                let literals = section(self.code, "constants", summary.constants_offset, summary.constants_bytes)?;
                super::decode::words(literals)?.into_iter().skip(supply.first as usize).collect()
            }
            SupplyKind::PushConstants => from_index(&run.push),
            SupplyKind::BufferSize
            | SupplyKind::ImageSize
            | SupplyKind::ImageSamples
            | SupplyKind::ImageLayout
            | SupplyKind::ImageFormat => self.properties(supply)?,
            SupplyKind::GroupCount => from_index(&run.groups()),
            SupplyKind::GroupLayer => vec![layer],
            SupplyKind::BaseVertex => builtin("BaseVertex"),
            SupplyKind::BaseInstance => builtin("BaseInstance"),
            SupplyKind::DrawIndex => builtin("DrawIndex"),
            SupplyKind::ViewIndex => builtin("ViewIndex"),
            SupplyKind::AlphaReference => builtin("AlphaReference"),
            SupplyKind::FramebufferHeight => builtin("FramebufferHeight"),
            kind => bail!("a Tesla result cannot ask for {kind:?}"),
        })
    }
}
