//! The state of one wave.

use super::access::Place;
use super::clock::Clock;
use super::exports::Exported;
use super::hazards::{Clause, FloatAtomic, Hazards};
use super::waits::Waits;
use super::{Setup, poisoned};
use crate::sim::gfx10::WaveSize;
use crate::sim::gfx10::isa::format::Number;
use crate::sim::gfx10::isa::scalar_ops::Message;
use crate::sim::gfx10::isa::{EXEC, FIRST_VGPR, NULL, Operand, Packing, Registers, Type, VCC};

/// The lanes of a mask, lowest first.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(lane)
    })
}

pub struct Wave {
    /// In its group.
    pub(super) index: usize,
    pub(super) size: WaveSize,
    /// The index of the next instruction.
    pub(super) next: usize,
    /// The lane that a probe follows.
    pub(super) followed: Option<usize>,
    /// By operand number, so with VCC, M0 and EXEC.
    pub sgprs: [u32; 128],
    pub vgprs: Vec<[u32; 64]>,
    /// The VGPRs from this one on are shared, and keep their values in the lower lanes.
    private_vgprs: u32,
    pub(super) scc: bool,
    pub(super) mode: u32,
    /// The lanes that stand for invocations. Only these may write memory.
    pub(super) launched: u64,
    /// FLAT_SCR, and what it must hold when scratch is used.
    pub(super) flat_scratch: [u32; 2],
    /// Where in the scratch ring its memory is. It must add that to the ring's address, and put the sum in FLAT_SCR.
    pub scratch_offset: u32,
    /// Lane after lane.
    pub(super) scratch: Vec<u8>,
    pub exported: Vec<Exported>,
    /// What its messages must have in M0, if it may send any.
    pub message_id: Option<u32>,
    /// Each with the lanes that it counts for.
    pub messages: Vec<(Message, u64)>,
    /// Where the current instruction has stored, as far as other waves can see.
    pub(super) stored: Vec<Place>,
    pub(super) waits: Waits,
    pub(super) clock: Clock,
    pub(super) hazards: Hazards,
    pub(super) clause: Clause,
    pub(super) float_atomic: FloatAtomic,
}

impl Wave {
    /// A wave full of poison, with the `launched` lanes on.
    pub fn new(setup: &Setup, size: WaveSize, index: usize, launched: u64) -> Self {
        let mut wave = Wave {
            index,
            size,
            next: 0,
            followed: None,
            sgprs: [setup.poison; 128],
            vgprs: vec![[setup.poison; 64]; (setup.vgprs + setup.shared_vgprs) as usize],
            private_vgprs: setup.vgprs,
            scc: setup.poison & 1 != 0,
            mode: setup.mode,
            launched,
            flat_scratch: [setup.poison; 2],
            scratch_offset: 0,
            scratch: poisoned(setup.poison, setup.scratch_bytes_per_lane * size.lanes() as u32),
            exported: Vec::new(),
            message_id: None,
            messages: Vec::new(),
            stored: Vec::new(),
            waits: Waits::new(setup.memory_ordered, FIRST_VGPR + setup.vgprs),
            clock: Clock::new(size),
            hazards: Hazards::default(),
            clause: Clause::default(),
            float_atomic: FloatAtomic::default(),
        };
        wave.write_scalar(Registers::new(EXEC, 2), launched);
        wave
    }

    pub(super) fn exec(&self) -> u64 {
        self.read_scalar(Registers::new(EXEC, Type::Mask.words(self.size)))
    }

    pub(super) fn vcc(&self) -> u64 {
        self.read_scalar(Registers::new(VCC, Type::Mask.words(self.size)))
    }

    /// Up to two SGPRs. `null`, and an operand that is off, are zero.
    pub(super) fn read_scalar(&self, registers: Registers) -> u64 {
        let first = registers.first as usize;
        match (registers.first, registers.count) {
            (NULL, _) | (_, 0) => 0,
            (_, 1) => self.sgprs[first].into(),
            _ => u64::from(self.sgprs[first]) | u64::from(self.sgprs[first + 1]) << 32,
        }
    }

    pub(super) fn write_scalar(&mut self, registers: Registers, value: u64) {
        if registers.first != NULL {
            for (number, shift) in registers.numbers().zip([0, 32]) {
                self.sgprs[number as usize] = (value >> shift) as u32;
            }
        }
    }

    pub(super) fn descriptor<const N: usize>(&self, registers: Registers) -> [u32; N] {
        std::array::from_fn(|word| self.sgprs[registers.first as usize + word])
    }

    /// Where in `vgprs` a lane finds word `index` of a run.
    fn slot(&self, registers: Registers, index: u32, lane: usize) -> (usize, usize) {
        let number = registers.first - FIRST_VGPR + index;
        (number as usize, if number < self.private_vgprs { lane } else { lane % 32 })
    }

    /// Word `index` of a run of VGPRs.
    pub(super) fn word(&self, registers: Registers, index: u32, lane: usize) -> u32 {
        let (number, lane) = self.slot(registers, index, lane);
        self.vgprs[number][lane]
    }

    pub(super) fn word_mut(&mut self, registers: Registers, index: u32, lane: usize) -> &mut u32 {
        let (number, lane) = self.slot(registers, index, lane);
        &mut self.vgprs[number][lane]
    }

    /// Up to four VGPRs, and zeros after them.
    pub(super) fn words(&self, registers: Registers, lane: usize) -> [u32; 4] {
        [0, 1, 2, 3].map(|index| if index < registers.count { self.word(registers, index, lane) } else { 0 })
    }

    /// The register value of the `index`th channel of a texel or an element of `number`s.
    pub(super) fn channel(&self, data: Registers, packing: Packing, number: Number, index: u32, lane: usize) -> u32 {
        let (word, part) = packing.place(index);
        let value = part.extract(self.word(data, word, lane));
        if packing == Packing::Words { value } else { number.of_half(value) }
    }

    /// The reverse of [`Wave::channel`], for all channels.
    pub(super) fn set_channels(
        &mut self,
        data: Registers,
        packing: Packing,
        number: Number,
        lane: usize,
        values: impl Iterator<Item = u32>,
    ) {
        for (index, value) in (0..).zip(values) {
            let (word, part) = packing.place(index);
            let register = self.word_mut(data, word, lane);
            *register = part.insert(*register, if packing == Packing::Words { value } else { number.to_half(value) });
        }
    }

    /// Up to two VGPRs. An operand that is off is zero.
    pub(super) fn read_vector(&self, registers: Registers, lane: usize) -> u64 {
        (0..registers.count).map(|index| u64::from(self.word(registers, index, lane)) << (32 * index)).sum()
    }

    /// The bits of any operand, as `lane` sees them.
    pub(super) fn read(&self, operand: Operand, ty: Type, lane: usize) -> u64 {
        match operand {
            Operand::Registers(registers) if registers.is_vector() => self.read_vector(registers, lane),
            Operand::Registers(registers) => self.read_scalar(registers),
            Operand::VccIsZero => (self.vcc() == 0).into(),
            Operand::ExecIsZero => (self.exec() == 0).into(),
            Operand::Scc => self.scc.into(),
            constant => constant.constant(ty).unwrap_or_default(),
        }
    }
}
