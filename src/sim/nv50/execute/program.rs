//! Decodes a whole program before it runs, and checks what does not depend on data: alignment, the chip's instruction
//! set, register numbers and branch targets. So a fault shows even on a path that no test takes.

use anyhow::{Context, Result, bail, ensure};

use super::super::decode::{decode, words};
use super::super::instruction::*;
use super::super::methods::{compute, graphics};
use super::Gpu;
use crate::sim::probe::FailedAt;

const MAX_REGISTERS: u32 = 128;
/// Registers beyond the allocation read as zero. Programs may rely on it for the last that each form can name.
const ZERO_REGISTERS: [u32; 2] = [63, 127];
const LAST_ADDRESS_REGISTER: u8 = 4;
const MAX_SIZE_LOG: u32 = 13;
const MUL_ZERO_WINS: u32 = 1 << 16;

pub struct Program {
    pub kind: ProgramKind,
    pub start: u32,
    pub registers: u32,
    pub stack_entries: usize,
    pub local_bytes: usize,
    /// Zero times anything, even infinity or NaN, is zero.
    pub zero_wins: bool,
    /// The method that says how many textures and samplers the stage may name.
    texture_limits: u32,
    base: u32,
    /// By word; `None` for the second word of an instruction.
    instructions: Vec<Option<Instruction>>,
}

impl Program {
    pub fn load(gpu: &Gpu, kind: ProgramKind) -> Result<Program> {
        let (start, registers, limits) = match kind {
            ProgramKind::Compute => (compute::CP_START_ID, compute::CP_REG_ALLOC_TEMP, compute::TEX_LIMITS),
            ProgramKind::Fragment => (graphics::FP_START_ID, graphics::FP_REG_ALLOC_TEMP, graphics::FP_TEX_LIMITS),
            ProgramKind::Geometry => (graphics::GP_START_ID, graphics::GP_REG_ALLOC_TEMP, graphics::GP_TEX_LIMITS),
            ProgramKind::Vertex => (graphics::VP_START_ID, graphics::VP_REG_ALLOC_TEMP, graphics::VP_TEX_LIMITS),
        };
        let (stack, local, isa_flags) = match kind {
            ProgramKind::Compute => (compute::STACK_SIZE_LOG, compute::LOCAL_SIZE_LOG, compute::ISA_FLAGS),
            _ => (graphics::STACK_SIZE_LOG, graphics::LOCAL_SIZE_LOG, graphics::ISA_FLAGS),
        };
        let (stack, local) = (gpu.methods.or_zero(stack), gpu.methods.or_zero(local));
        ensure!(stack.max(local) <= MAX_SIZE_LOG, "STACK_SIZE_LOG {stack} or LOCAL_SIZE_LOG {local} is too large");
        let mut program = Program {
            kind,
            start: gpu.methods.required(start)?,
            registers: gpu.methods.required(registers)?,
            stack_entries: if stack == 0 { 0 } else { 1 << (stack.max(3) - 1) },
            local_bytes: if local == 0 { 0 } else { 8 << local },
            zero_wins: gpu.methods.or_zero(isa_flags) & MUL_ZERO_WINS != 0,
            texture_limits: limits,
            base: gpu.code_address,
            instructions: Vec::new(),
        };
        ensure!((1..=MAX_REGISTERS).contains(&program.registers), "{} registers were allocated", program.registers);
        ensure!(program.base.is_multiple_of(4), "the code is at the unaligned address {:#x}", program.base);

        let words = words(gpu.code)?;
        while let Some(rest @ [_, ..]) = words.get(program.instructions.len()..) {
            let offset = program.instructions.len() * 4;
            let instruction = decode(rest, kind).with_context(|| format!("at {offset:#x}"))?;
            program.instructions.push(Some(instruction));
            program.instructions.extend((instruction.bytes() == 8).then_some(None));
        }
        for (address, instruction) in (program.base..).step_by(4).zip(&program.instructions) {
            if let Some(instruction) = instruction {
                program.check(gpu, address, instruction).with_context(|| program.describe(address, instruction))?;
            }
        }
        Ok(program)
    }

    pub fn fetch(&self, address: u32) -> Result<&Instruction> {
        let found = self.instructions.get(address.wrapping_sub(self.base) as usize / 4).and_then(Option::as_ref);
        found
            .filter(|_| address.is_multiple_of(4))
            .with_context(|| format!("no instruction starts at address {address:#x}"))
    }

    /// Names an instruction by its offset, as a listing of the unplaced code does.
    pub fn describe(&self, address: u32, instruction: &Instruction) -> FailedAt {
        let offset = address - self.base;
        FailedAt { offset, description: format!("at {offset:#x}, `{instruction}`") }
    }

    fn check(&self, gpu: &Gpu, address: u32, instruction: &Instruction) -> Result<()> {
        ensure!(address.is_multiple_of(instruction.bytes()), "a long instruction is not aligned to 8 bytes");
        ensure!(gpu.chip.has(instruction.since), "the {:?} lacks this instruction", gpu.chip);
        match instruction.op {
            Op::Texture(texture) => {
                let count = u32::from(texture.arguments).max(texture.mask.count_ones());
                self.check_registers(texture.first.into(), count, false)?;
                let limits = gpu.methods.required(self.texture_limits)?;
                let is_within = |slot: u8, log2: u32| u32::from(slot) >> (log2 & 0xf) == 0;
                ensure!(
                    is_within(texture.texture, limits >> 4) && is_within(texture.sampler, limits),
                    "a slot is beyond TEX_LIMITS, which is {limits:#x}"
                );
            }
            // Mesa never gives them one.
            Op::Emit | Op::Restart => ensure!(instruction.predicate.test == Predicate::ALWAYS, "it takes no predicate"),
            Op::Control(control) => _ = control.target().map(|target| self.fetch(target)).transpose()?,
            _ => {}
        }
        // These keep their data in the destination field, where a register beyond the allocation cancels them.
        let may_be_zero =
            !matches!((instruction.op, instruction.destination), (Op::Store(_), _) | (Op::Atomic(..), Operand::None));
        self.check_operand(instruction.destination, false)?;
        instruction.sources.iter().try_for_each(|source| self.check_operand(source.operand, may_be_zero))
    }

    fn check_operand(&self, operand: Operand, may_be_zero: bool) -> Result<()> {
        match operand {
            Operand::Register { number, bits } => {
                ensure!(u32::from(number).is_multiple_of(bits / 32), "{operand} is not aligned");
                self.check_registers(number.into(), bits / 32, may_be_zero)
            }
            Operand::Half(half) => self.check_registers(u32::from(half / 2), 1, may_be_zero),
            Operand::Global { register, .. } => self.check_registers(register.into(), 1, true),
            Operand::Address(0) if !may_be_zero => bail!("$a0 cannot be written"),
            Operand::Memory(Memory { base: 0, increment: true, .. }) => bail!("$a0 cannot be incremented"),
            Operand::Address(number) | Operand::Memory(Memory { base: number, .. })
                if number > LAST_ADDRESS_REGISTER =>
            {
                bail!("there is no $a{number}")
            }
            Operand::Memory(Memory { space: Space::Output, access, .. }) => {
                let has_outputs = matches!(self.kind, ProgramKind::Vertex | ProgramKind::Geometry);
                ensure!(has_outputs, "a {:?} program has no o[]", self.kind);
                ensure!(access.bits == 32, "o[] takes whole words");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_registers(&self, first: u32, count: u32, may_be_zero: bool) -> Result<()> {
        let last = first + count - 1;
        let zero = may_be_zero && ZERO_REGISTERS.contains(&first);
        ensure!(last < self.registers || zero, "$r{last} is beyond the {} registers allocated", self.registers);
        Ok(())
    }
}
