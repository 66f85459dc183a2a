//! The packets with which the command processor moves one word between memory and a register, as a driver does to pause
//! and resume transform feedback.

use anyhow::{Result, ensure};

use super::{Debt, Processor};

const REGISTER: u32 = 0x3_ffff;
// In `CP_MEM_TO_REG`. The last is `UNK31`: Mesa sets it where it reads what an event has just written.
const ONE_WORD_AND_UNKNOWN: u32 = 3 << 18;
const SHIFT_BY_2: u32 = 1 << 30;
const WAITS: u32 = 1 << 31;
/// In `CP_REG_TO_MEM`.
const ONE_WORD: u32 = 1 << 18;
// In `CP_REG_RMW`.
const ROTATE: u32 = 0x1f << 24;
const ADDS: u32 = 1 << 29;
/// In `CP_COND_WRITE5`: `WRITE_GE`, `POLL_MEMORY` and `WRITE_MEMORY`.
const WRITES_IF_WORD_IS_NOT_LESS: u32 = 0x115;

fn require_only(control: u32, known: u32) -> Result<()> {
    ensure!(control & !(REGISTER | known) == 0, "the simulator has no model of the bits in {control:#x}");
    Ok(())
}

impl Processor<'_> {
    pub fn memory_to_register(&mut self, control: u32, address: u64) -> Result<()> {
        require_only(control, ONE_WORD_AND_UNKNOWN | SHIFT_BY_2 | WAITS)?;
        self.require_paid(&[Debt::WaitAfterCounter(address)])?;
        if control & WAITS == 0 {
            self.require_paid(&[Debt::WaitAfterFeedbackFlush(address)])?;
        }
        let word = self.machine.memory.read_words(address, 1)?[0];
        self.write(control & REGISTER, if control & SHIFT_BY_2 == 0 { word } else { word << 2 });
        Ok(())
    }

    pub fn register_to_memory(&mut self, control: u32, address: u64) -> Result<()> {
        require_only(control, ONE_WORD)?;
        let word = self.registers.word("the register of CP_REG_TO_MEM", control & REGISTER)?;
        self.owe(&[Debt::WaitAfterCounter(address)]);
        self.write_anywhere(address, word)
    }

    pub fn polls_true(&self, control: u32, address: u64, reference: u32, mask: u32) -> Result<bool> {
        ensure!(control == WRITES_IF_WORD_IS_NOT_LESS, "the simulator has no model of the bits in {control:#x}");
        self.require_paid(&[Debt::WaitAfterCounter(address)])?;
        Ok(self.machine.memory.read_words(address, 1)?[0] & mask >= reference)
    }

    pub fn modify_register(&mut self, control: u32, mask: u32, operand: u32) -> Result<()> {
        require_only(control, ROTATE | ADDS)?;
        let kept = self.registers.word("the register of CP_REG_RMW", control & REGISTER)? & mask;
        let kept = kept.rotate_left((control & ROTATE) >> ROTATE.trailing_zeros());
        self.write(control & REGISTER, if control & ADDS == 0 { kept | operand } else { kept.wrapping_add(operand) });
        Ok(())
    }
}
