//! A vertex shader's attributes, and the links that it has by itself.

use super::super::link::output_registers;
use super::super::locations::{has_link, is_repeated, link_number, most_links};
use super::super::operand::NO_REGISTER;
use super::fields::{NO_LOCATION, vertex};
use super::{Launch, fixed};
use crate::api::{SupplyKind, slot};
use crate::arena::Result;

impl Launch<'_, '_> {
    /// `ids` has a bit for each register below 32 that a preloaded id takes.
    pub(super) fn attributes(&mut self, ids: u32, registers: impl Iterator<Item = u32>) -> Result {
        let survey = &self.job.survey;
        let (mut count, mut words, id_count) = (self.result.inputs.len() as u32, 0, survey.needs().count_ones());
        for ((index, slot), register) in (0..).zip(survey.inputs.slots()).zip(registers) {
            self.attribute(index, survey.inputs.of_slot(slot), register, index + 1 < count || id_count != 0);
            words += survey.inputs.of_slot(slot).count_ones();
        }
        self.set(&vertex::INPUT_WORDS, words + id_count);
        // An early chip must fetch something. It gets a byte of the code, in a register that holds nothing yet.
        if count == 0 && self.chip.generation < 5 {
            (count, words) = (1, 1);
            self.attribute(0, 1, ids.trailing_ones(), id_count != 0);
            self.set(&vertex::FIRST_FETCH_HAS_NEXT, u32::from(id_count != 0));
            self.settle(fixed::DUMMY_FETCH);
            self.supply(SupplyKind::CodeAddress, vertex::FIRST_FETCH_ADDRESS)?;
        }
        self.set(&vertex::ATTRIBUTE_WORDS, words);
        vertex::ATTRIBUTE_COUNTS.iter().for_each(|row| self.set(row, count));
        Ok(())
    }

    fn attribute(&mut self, index: u32, mask: u32, register: u32, has_next: bool) {
        self.set_nth(&vertex::ATTRIBUTE_MASK, index, 32, mask);
        self.set_nth(&vertex::ATTRIBUTE_REGISTER, index, 32, register);
        self.set_nth(&vertex::ATTRIBUTE_HAS_NEXT, index, 32, has_next.into());
        vertex::ATTRIBUTE_FILLS.iter().for_each(|row| self.set_nth(row, index, 32, 1));
    }

    pub(super) fn links(&mut self, mut registers: impl Iterator<Item = u32>) -> Result {
        let chip = self.chip;
        let links = self.result.outputs.iter().filter(|output| has_link(chip, output.slot.into())).count() as u32;
        let most = most_links(chip);
        if links > most {
            return Err(self.cx.over_limit("the shader has more outputs than the chip can link", most));
        }
        self.set(&vertex::LINK_COUNT, links);
        let mut point_size = if has_link(chip, slot::POINT_SIZE) { NO_LOCATION } else { NO_REGISTER.into() };
        for index in 0..self.result.outputs.len() {
            let Some(&output) = self.result.outputs.get(index) else { break };
            let is_repeat = is_repeated(self.result, index);
            let register = match is_repeat {
                true => output_registers(chip, self.result, output.slot.into()).unwrap_or_default().0,
                false => registers.next().unwrap_or_default(),
            };
            let is_linked = has_link(chip, output.slot.into());
            match u32::from(output.slot) {
                _ if is_repeat => {}
                slot::POSITION => self.set(&vertex::POSITION, if is_linked { output.place } else { register }),
                slot::POINT_SIZE => point_size = if is_linked { output.place } else { register },
                _ => {}
            }
            if is_linked {
                let link = link_number(chip, self.result, &output);
                self.set_nth(&vertex::LINK_REGISTER, link, 16, register);
                self.set_nth(&vertex::LINK_MASK, link, 16, output.components.into());
                self.set_nth(&vertex::LINK_LOCATION, link, 8, output.place + chip.pick(vertex::LOCATION_BIAS));
            }
        }
        self.set(&vertex::POINT_SIZE, point_size);
        Ok(())
    }
}
