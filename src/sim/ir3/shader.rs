//! A shader as the chip gets it, and the checks that need no run.

use anyhow::{Context, Result, ensure};

use super::decode::{decode, words};
use super::isa::{Access, Body, FlowOp, Instruction, Memory, Reg, Resource, Texture};
use super::{Chip, Footprint, check_instruction};

/// Code, and the launch state that all stages have.
#[derive(Clone, Debug)]
pub struct Shader<'a> {
    pub chip: Chip,
    pub code: &'a [u8],
    pub footprint: Footprint,
    pub double_wave: bool,
    /// In how many places threads may wait at once.
    pub branch_stack: u32,
    /// The whole declared constant file, in words.
    pub constants: Vec<u32>,
    /// For each thread.
    pub private_bytes: u32,
    /// What registers and memory hold at the start.
    pub poison: u32,
    /// The instructions after which a wave counts as a runaway.
    pub step_limit: u64,
}

/// The most vec4 that a thread can have in either file.
const MAX_FOOTPRINT: u32 = Reg::FIRST_SHARED as u32 / 4;
pub(super) const MAX_BRANCH_STACK: u32 = 64;
const MAX_WAVE_PAIRS: u32 = 8;

impl<'a> Shader<'a> {
    /// A shader that declares nothing.
    pub fn new(chip: Chip, code: &'a [u8], poison: u32) -> Shader<'a> {
        Shader {
            chip,
            code,
            footprint: Footprint::default(),
            double_wave: false,
            branch_stack: 0,
            constants: Vec::new(),
            private_bytes: 0,
            poison,
            step_limit: 20_000_000,
        }
    }

    pub(super) fn wave_size(&self) -> usize {
        self.chip.single_wave() << u32::from(self.double_wave)
    }

    /// The waves that a core can hold at once.
    pub(super) fn resident_waves(&self) -> u32 {
        let registers = self.footprint.full.max(1) << u32::from(self.double_wave);
        // Before a5xx a shader declares no depth.
        let by_stack = MAX_BRANCH_STACK / if self.chip.generation() < 5 { 1 } else { self.branch_stack.max(1) };
        2 * (self.chip.register_file() / registers).min(by_stack).min(MAX_WAVE_PAIRS)
    }

    /// The waves that fill each other's stalls, counted as single ones. The two of a pair run side by side.
    pub(super) fn waves_taking_turns(&self) -> u32 {
        (self.resident_waves() / 2) << u32::from(self.double_wave)
    }

    /// Decodes the code, and checks all of it, whether a run reaches it or not.
    pub(super) fn load(&self) -> Result<Vec<Instruction>> {
        self.check_state()?;
        let words: Vec<u64> = words(self.code)?.collect();
        let load = |(index, &word): (usize, &u64)| {
            let instruction = decode(self.chip, word).with_context(|| format!("instruction {index} ({word:016x})"))?;
            check_instruction(self.chip, &self.footprint, &instruction)
                .and_then(|()| check_neighbours(&words, index, &instruction))
                .with_context(|| format!("instruction {index} `{instruction}`"))?;
            Ok(instruction)
        };
        words.iter().enumerate().map(load).collect()
    }

    fn check_state(&self) -> Result<()> {
        let (generation, Footprint { full, half, merged }) = (self.chip.generation(), self.footprint);
        ensure!(full.max(half) <= MAX_FOOTPRINT, "a footprint of {full} full and {half} half vec4 is too large");
        ensure!(!merged || generation >= 6, "the register files are merged only from a6xx on");
        ensure!(self.branch_stack <= MAX_BRANCH_STACK, "a branch stack of {} is too deep", self.branch_stack);
        ensure!(self.resident_waves() > 0, "double waves do not fit with a footprint of {full} vec4");
        ensure!(self.private_bytes == 0 || generation >= 5, "private memory starts with a5xx");
        Ok(())
    }
}

/// The `.p` bit of category 5.
const SECOND_PASS: u64 = 1 << 53;
/// `(jp)` and `(sy)`.
const ISSUE_FLAGS: u64 = 3 << 59;
/// `(ss)nop`, and what else it may carry: `(eq)` and `(rptN)`.
const WAITING_NOP: u64 = 1 << 44;
const HELPERS_AND_REPEATS: u64 = 1 << 48 | 7 << 40;

fn check_neighbours(words: &[u64], index: usize, instruction: &Instruction) -> Result<()> {
    match &instruction.body {
        Body::Flow(flow) => {
            let target = index.checked_add_signed(flow.offset.unwrap_or(0) as isize);
            ensure!(target.is_some_and(|target| target < words.len()), "the target lies outside the code");
            let is = |at: Option<usize>, op| {
                at.and_then(|at| decode(Chip::A630, *words.get(at)?).ok()).is_some_and(|it| it.is_flow(op))
            };
            let is_paired = match flow.op {
                FlowOp::ChainMask => is(Some(index + 1), FlowOp::ChainShader),
                FlowOp::ChainShader => is(index.checked_sub(1), FlowOp::ChainMask),
                _ => true,
            };
            ensure!(is_paired, "chmask and chsh go together");
        }
        Body::Texture(Texture { op, projected, .. }) if op.is_fine_derivative() => {
            let twin = if *projected { index.checked_sub(1) } else { Some(index + 1) }.and_then(|at| words.get(at));
            let paired = twin.is_some_and(|twin| (twin ^ words[index]) & !ISSUE_FLAGS == SECOND_PASS);
            ensure!(paired, "a fine derivative is issued twice in a row, the second time with .p");
        }
        Body::Memory(Memory::Resource(Resource { access: Access::Size, destination: Some(register), .. })) => {
            let waits = words.get(index + 1).is_some_and(|&next| next & !HELPERS_AND_REPEATS == WAITING_NOP);
            ensure!(waits || register.number == Reg::NONE, "resinfo is followed by (ss)nop");
        }
        _ => {}
    }
    Ok(())
}

impl Instruction {
    pub(super) fn fetches_varying(&self) -> bool {
        matches!(&self.body, Body::Alu(alu) if alu.op.fetches_varying())
            || matches!(self.body, Body::Memory(Memory::LoadVarying { .. }))
    }

    pub(super) fn is_flow(&self, op: FlowOp) -> bool {
        matches!(&self.body, Body::Flow(flow) if flow.op == op)
    }
}
