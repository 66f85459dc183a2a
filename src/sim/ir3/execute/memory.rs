//! Category 6, apart from storage buffers and images: addressed memory, uniform buffers, constants and shuffles.

use anyhow::{Context, Result, ensure};

use crate::sim::ir3::bindings::Table;
use crate::sim::ir3::hazards::{Reader, Wait};
use crate::sim::ir3::isa::*;
use crate::sim::ir3::registers::each;
use crate::sim::ir3::wave::{Core, InputState, Wave};

/// The write mask of `count` components.
pub fn first_components(count: u32) -> u32 {
    (1 << count) - 1
}

impl AtomicOp {
    /// How many sources hold data.
    pub(super) fn data_count(self) -> u32 {
        if self == AtomicOp::CompareExchange { 2 } else { 1 }
    }

    /// Changes a word, and returns what it held. A comparison has the expected value first.
    pub(super) fn apply(self, word: &mut u32, [data, comparand]: [u32; 2], signed: bool) -> u32 {
        let old = *word;
        let order = |value: &u32| if signed { i64::from(*value as i32) } else { i64::from(*value) };
        *word = match self {
            AtomicOp::Add => old.wrapping_add(data),
            AtomicOp::Sub => old.wrapping_sub(data),
            AtomicOp::Exchange => data,
            AtomicOp::Increment => old.wrapping_add(1),
            AtomicOp::Decrement => old.wrapping_sub(1),
            AtomicOp::CompareExchange if old == comparand => data,
            AtomicOp::CompareExchange => old,
            AtomicOp::Min => std::cmp::min_by_key(old, data, order),
            AtomicOp::Max => std::cmp::max_by_key(old, data, order),
            AtomicOp::And => old & data,
            AtomicOp::Or => old | data,
            AtomicOp::Xor => old ^ data,
        };
        old
    }
}

impl Space {
    /// The flag that waits for a result from here.
    pub(crate) fn wait(self) -> Wait {
        if matches!(self, Space::Local | Space::Stage) { Wait::Ss } else { Wait::Sy }
    }
}

impl Wave {
    pub fn memory(&mut self, memory: &Memory, core: &mut Core) -> Result<()> {
        match *memory {
            Memory::Load { element, count, destination, address } => {
                self.load(element, destination, count, &address, core)
            }
            Memory::Store { element, count, source, address } => self.store(element, source, count, &address, core),
            Memory::Atomic { op, shape, space, destination, address, data } => {
                let addresses = self.base_addresses(address, space, space.wait(), core)?;
                let mut values = self.late_field(data, op.data_count(), space.wait())?;
                for lane in each(self.control.active() & !self.helpers) {
                    let (mut word, _) = self.read(space, lane, addresses[lane], 4, core)?;
                    values[lane][0] =
                        op.apply(&mut word, [values[lane][0], values[lane][1]], shape.element.is_signed());
                    self.write(space, lane, addresses[lane], word, core)?;
                }
                self.write_results(destination, 1, space.wait(), &values)
            }
            Memory::LoadVarying { count, destination, location, .. } => {
                let mut results = vec![[0; 4]; self.width];
                for (component, location) in (location..location + count).enumerate() {
                    let of_quads = self.varying(location, core)?;
                    ensure!(of_quads[0].flat, "ldlv reads a varying that is set up for interpolation");
                    (0..self.width).for_each(|lane| results[lane][component] = of_quads[lane / 4].vertices[0]);
                }
                self.input = InputState::Loading;
                self.write_results(destination, first_components(count), Wait::Ss, &results)
            }
            Memory::LoadUniform { count, component, destination, vec4, binding } => {
                let (table, indices) = self.descriptor_indices(&binding, Table::Uniform, Wait::Sy)?;
                let vec4 = self.late_field(vec4, 1, Wait::Sy)?;
                let results = self.for_active(|lane| {
                    let (first, mut words) = (4 * vec4[lane][0] as usize + component as usize, [0; 4]);
                    for (index, word) in (first..).zip(&mut words).take(count as usize) {
                        *word = core.resources.uniform((table, indices[lane][0]), index)?;
                    }
                    Ok(words)
                })?;
                self.write_results(destination, first_components(count), Wait::Sy, &results)
            }
            Memory::CopyUniform { vec4_count, vec4, binding } => self.copy_uniform(vec4_count, vec4, &binding, core),
            Memory::StoreConstant { count, source, offset, uses_a1, .. } => {
                let Some(lane) = each(self.control.active()).next() else { return Ok(()) };
                let base = if uses_a1 { self.late_value(Reg::A1, lane, Wait::Ss)? } else { 0 };
                let words = (0..count).map(|step| self.late_value(source.plus(step), lane, Wait::Ss));
                let words = words.collect::<Result<Vec<_>>>()?;
                self.write_constants(base + offset, &words, Wait::Ss, core)
            }
            Memory::Shuffle { mode, destination, source, distance, .. } => {
                self.shuffle(mode, destination, source, distance)
            }
            Memory::Resource(resource) => self.storage(&resource, core),
        }
    }

    /// The table that a binding points into, and each thread's index.
    pub fn descriptor_indices(
        &mut self,
        binding: &Binding,
        table: Table,
        wait: Wait,
    ) -> Result<(Table, Vec<[u32; 4]>)> {
        let indices = self.late_field(binding.index, 1, wait)?;
        if binding.uniform {
            self.require_uniform(&indices, "the descriptor index")?;
        }
        Ok((binding.set.map_or(table, Table::Set), indices))
    }

    /// Mesa relies on nothing above a loaded byte, so those bits are poisoned.
    fn load(&mut self, element: Type, destination: Reg, count: u32, address: &Address, core: &mut Core) -> Result<()> {
        let (space, bytes, mask, poison) = (address.space, u64::from(element.bytes()), element.mask(), self.poison);
        let addresses = self.addresses(address, space.wait(), core)?;
        let mut results = vec![[0; 4]; self.width];
        for lane in each(self.control.active()) {
            for (step, result) in (0..count.into()).zip(&mut results[lane]) {
                let (word, shift) = self.read(space, lane, addresses[lane].wrapping_add(step * bytes), bytes, core)?;
                *result = word >> shift & mask | poison & !mask;
            }
        }
        self.write_results(destination, first_components(count), space.wait(), &results)
    }

    fn store(&mut self, element: Type, source: Reg, count: u32, address: &Address, core: &mut Core) -> Result<()> {
        let (space, bytes, mask) = (address.space, u64::from(element.bytes()), element.mask());
        let addresses = self.addresses(address, Wait::Ss, core)?;
        let values = self.late_field(Field::Register(source), count, Wait::Ss)?;
        for lane in each(self.control.active() & !if space == Space::Private { 0 } else { self.helpers }) {
            for (step, value) in (0..count.into()).zip(values[lane]) {
                let address = addresses[lane].wrapping_add(step * bytes);
                let (word, shift) = self.read(space, lane, address, bytes, core)?;
                self.write(space, lane, address, word & !(mask << shift) | (value & mask) << shift, core)?;
            }
        }
        Ok(())
    }

    fn base_addresses(&mut self, base: Field, space: Space, wait: Wait, core: &Core) -> Result<Vec<u64>> {
        let wide = space == Space::Global && core.generation >= 5;
        let words = self.late_field(base, 1 + u32::from(wide), wait)?;
        Ok(words.iter().map(|&[low, high, ..]| u64::from(high) << 32 | u64::from(low)).collect())
    }

    fn addresses(&mut self, address: &Address, wait: Wait, core: &Core) -> Result<Vec<u64>> {
        let mut addresses = self.base_addresses(Field::Register(address.base), address.space, wait, core)?;
        let (index, shift, unit) = match address.index {
            Some((index, shift)) => (Field::Register(index), shift, 4),
            None => (Field::Immediate(0), 0, 1),
        };
        for (sum, [index, ..]) in addresses.iter_mut().zip(self.late_field(index, 1, wait)?) {
            *sum = sum.wrapping_add(u64::from(index) << shift).wrapping_add_signed(unit * i64::from(address.offset));
        }
        Ok(addresses)
    }

    /// The word that holds an address, and the bit at which the address starts in it.
    fn read(&mut self, space: Space, lane: usize, address: u64, bytes: u64, core: &mut Core) -> Result<(u32, u32)> {
        ensure!(address.is_multiple_of(bytes), "address {address:#x} is not aligned to {bytes} bytes");
        let word = match space {
            Space::Global => core.resources.load(address & !3)?,
            _ => *self.on_chip(space, lane, address, core)?,
        };
        Ok((word, address as u32 % 4 * 8))
    }

    /// Replaces the word that holds an address.
    fn write(&mut self, space: Space, lane: usize, address: u64, word: u32, core: &mut Core) -> Result<()> {
        match space {
            Space::Global => core.resources.store(address & !3, word),
            _ => self.on_chip(space, lane, address, core).map(|place| *place = word),
        }
    }

    fn on_chip<'a>(&'a mut self, space: Space, lane: usize, address: u64, core: &'a mut Core) -> Result<&'a mut u32> {
        // Mesa adds offsets to negative addresses, so it counts on 32 bits wrapping.
        let address = address & u64::from(u32::MAX);
        match space {
            Space::Private => self.private.word(lane, address),
            Space::Stage => {
                core.local_storage.as_mut().context("only chained stages have local storage")?.word(0, address)
            }
            _ => core.shared.word(0, address),
        }
    }

    fn late_value(&mut self, register: Reg, lane: usize, wait: Wait) -> Result<u32> {
        let cell = self.source(register, Reader::Late(wait))?;
        Ok(self.registers.get(cell, lane))
    }

    fn copy_uniform(&mut self, vec4_count: u32, vec4: Field, binding: &Binding, core: &mut Core) -> Result<()> {
        let Some(lane) = each(self.control.active()).next() else { return Ok(()) };
        let (table, indices) = self.descriptor_indices(binding, Table::Uniform, Wait::Sy)?;
        let first = 4 * self.late_field(vec4, 1, Wait::Sy)?[lane][0] as usize;
        let word = |index| core.resources.uniform((table, indices[lane][0]), first + index);
        let words = (0..4 * vec4_count as usize).map(word).collect::<Result<Vec<_>>>()?;
        let destination = self.late_value(Reg::A1, lane, Wait::Sy)?;
        self.write_constants(destination, &words, Wait::Sy, core)
    }

    fn write_constants(&mut self, first: u32, words: &[u32], wait: Wait, core: &mut Core) -> Result<()> {
        let (range, declared) = (first as usize..first as usize + words.len(), core.constants.len());
        let place = core.constants.get_mut(range.clone());
        place
            .with_context(|| format!("constant words {range:?} lie beyond the {declared} declared"))?
            .copy_from_slice(words);
        self.scoreboard.write_constants(range, wait);
        Ok(())
    }

    fn shuffle(&mut self, mode: ShuffleMode, destination: Reg, source: Reg, distance: Field) -> Result<()> {
        let values = self.late_field(Field::Register(source), 1, Wait::Ss)?;
        let distances = match distance {
            Field::Register(shared) if shared.is_shared() => {
                let cell = self.source(shared, Reader::Late(Wait::Ss))?;
                vec![[self.registers.get(cell, 0), 0, 0, 0]; self.width]
            }
            _ => self.late_field(distance, 1, Wait::Ss)?,
        };
        self.require_uniform(&distances, "the distance of a shuffle")?;
        let (mut results, mut served) = (values.clone(), 0);
        for lane in each(self.control.active()) {
            let distance = distances[lane][0] as usize;
            let from = match mode {
                ShuffleMode::Xor => lane ^ distance,
                ShuffleMode::Up => lane.wrapping_sub(distance),
                ShuffleMode::Down => lane + distance,
                ShuffleMode::RotateUp => lane.wrapping_sub(distance) % self.size,
                ShuffleMode::RotateDown => (lane + distance) % self.size,
            };
            // A thread whose source is not active keeps what it had.
            if from < self.width && self.control.active() >> from & 1 == 1 {
                (results[lane], served) = (values[from], served | 1 << lane);
            }
        }
        self.write_lanes(served, destination, 1, Wait::Ss, &results)
    }
}
