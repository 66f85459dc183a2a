//! Category 6: loads, stores and atomics. a6xx gave buffers and images a new layout, and reused their old opcodes.

use anyhow::{Result, bail, ensure};

use super::{Word, known};
use crate::sim::ir3::Chip;
use crate::sim::ir3::isa::*;

pub fn memory(word: &mut Word, chip: Chip) -> Result<Memory> {
    let a6xx = chip.generation() >= 6;
    let opcode = word.field(54, 58);
    let element = word.element_type(49)?;
    let half = element.is_half();
    Ok(match opcode {
        0 if a6xx && word.flag(53) => a6xx_layout(word, element)?,
        0 => load_global(word, element, a6xx)?,
        1 => load(word, element, Space::Local)?,
        2 => load(word, element, Space::Private)?,
        3 => store_global(word, element, a6xx)?,
        4 => store(word, element, Space::Local)?,
        5 => store(word, element, Space::Private)?,
        10 => load(word, element, Space::Stage)?,
        11 => store(word, element, Space::Stage)?,
        16..=26 if a6xx || !word.flag(52) => {
            word.require(0)?;
            let space = if word.flag(52) { Space::Global } else { Space::Local };
            let (op, shape) = (known(AtomicOp::from_code(opcode))?, shape(word, element));
            let (address, data) = (field(word, 14, 22), field(word, 24, 23));
            Memory::Atomic { op, shape, space, destination: word.register(32, false), address, data }
        }
        27 if a6xx => {
            word.require(53)?;
            let mode = known(ShuffleMode::from_code(word.field(45, 47)))?;
            let (destination, source) = (word.register(32, half), word.register(1, half));
            Memory::Shuffle { mode, element, destination, source, distance: field(word, 24, 23) }
        }
        28 if a6xx => {
            word.require(23)?;
            let (count, offset, uses_a1) = (word.field(24, 26), word.field(32, 39), word.flag(40));
            Memory::StoreConstant { element, count, source: word.register(1, half), offset, uses_a1 }
        }
        31 => {
            word.require(22)?;
            word.require(23)?;
            let (count, location) = (word.field(24, 31), word.field(1, 13));
            Memory::LoadVarying { element, count, destination: word.register(32, half), location }
        }
        6 | 15..=29 if !a6xx => Memory::Resource(old_resource(word, opcode, element, chip)?),
        _ => bail!("unknown opcode"),
    })
}

fn field(word: &mut Word, low: u32, immediate_bit: u32) -> Field {
    match word.flag(immediate_bit) {
        true => Field::Immediate(word.field(low, low + 7)),
        false => Field::Register(word.register(low, false)),
    }
}

fn shape(word: &mut Word, element: Type) -> Shape {
    Shape { typed: word.flag(11), dimensions: word.field(9, 10) + 1, element, count: word.field(12, 13) + 1 }
}

fn load(word: &mut Word, element: Type, space: Space) -> Result<Memory> {
    word.require(0)?;
    word.require(23)?;
    let address = Address { space, base: word.register(14, false), offset: word.signed(1, 13), index: None };
    let count = word.field(24, if space == Space::Global { 26 } else { 31 });
    Ok(Memory::Load { element, count, destination: word.register(32, element.is_half()), address })
}

fn store(word: &mut Word, element: Type, space: Space) -> Result<Memory> {
    word.require(23)?;
    // Mesa sets this bit in `stg` only now and then, and does not print it.
    ensure!(word.flag(40) || space == Space::Global, "bit 40 must be set");
    let offset = word.signed(9, 13) << 8 | word.field(32, 39) as i32;
    let address = Address { space, base: word.register(41, false), offset, index: None };
    let count = word.field(24, if space == Space::Global { 26 } else { 31 });
    Ok(Memory::Store { element, count, source: word.register(1, element.is_half()), address })
}

fn indexed_address(word: &mut Word, base_bit: u32, index_bit: u32) -> Result<Address> {
    word.require(23)?;
    let index = Some((word.register(index_bit, false), word.field(12, 13) + 2));
    Ok(Address { space: Space::Global, base: word.register(base_bit, false), offset: word.field(9, 10) as i32, index })
}

fn load_global(word: &mut Word, element: Type, a6xx: bool) -> Result<Memory> {
    if !(a6xx && word.flag(22)) {
        return load(word, element, Space::Global);
    }
    word.require(0)?;
    let (address, destination) = (indexed_address(word, 14, 1)?, word.register(32, element.is_half()));
    Ok(Memory::Load { element, count: word.field(24, 26), destination, address })
}

fn store_global(word: &mut Word, element: Type, a6xx: bool) -> Result<Memory> {
    if !(a6xx && word.flag(52)) {
        return store(word, element, Space::Global);
    }
    word.flag(40);
    let (address, source) = (indexed_address(word, 41, 32)?, word.register(1, element.is_half()));
    Ok(Memory::Store { element, count: word.field(24, 26), source, address })
}

fn a6xx_layout(word: &mut Word, element: Type) -> Result<Memory> {
    let mode = word.field(6, 7);
    let index = match mode {
        0 => Field::Immediate(word.field(41, 48)),
        1 | 2 => Field::Register(word.register(41, false)),
        _ => bail!("unknown descriptor mode"),
    };
    let binding = Binding { index, uniform: mode != 2, set: word.flag(8).then(|| word.field(1, 3)) };
    word.require(22)?;
    let access = match (word.field(14, 19), word.flag(52)) {
        (30, to_constants) if element == Type::U32 => {
            let vec4 = field(word, 24, 23);
            return Ok(if to_constants {
                Memory::CopyUniform { vec4_count: word.field(32, 39) + 1, vec4, binding }
            } else {
                let (count, component) = (word.field(12, 13) + 1, word.field(9, 10));
                Memory::LoadUniform { count, component, destination: word.register(32, false), vec4, binding }
            });
        }
        (6, false) => Access::Load,
        (15, false) => Access::Size,
        (29, false) => Access::Store,
        (code @ (16..=18 | 21..=26), true) => Access::Atomic(known(AtomicOp::from_code(code))?),
        _ => bail!("unknown opcode"),
    };
    word.require(21)?;
    let register = word.register(32, element.is_half() && access != Access::Size);
    Ok(Memory::Resource(Resource {
        access,
        shape: shape(word, element),
        binding,
        destination: (access != Access::Store).then_some(register),
        data: matches!(access, Access::Store | Access::Atomic(_)).then_some(register),
        coordinates: (access != Access::Size).then(|| Field::Register(word.register(24, false))),
        byte_offset: None,
        image_opcode: true,
        a6xx_form: true,
    }))
}

fn old_resource(word: &mut Word, opcode: u32, element: Type, chip: Chip) -> Result<Resource> {
    let access = match opcode {
        6 | 27 => Access::Load,
        15 => Access::Size,
        28 | 29 => Access::Store,
        _ => Access::Atomic(known(AtomicOp::from_code(opcode))?),
    };
    let a5xx = chip.generation() == 5;
    let (data, byte_offset, bit_0) = match access {
        Access::Load => (None, Some(field(word, 14, 22)), opcode == 6 || !a5xx),
        Access::Store => (Some(word.register(1, false)), Some(field(word, 32, 40)), a5xx),
        Access::Atomic(_) => (Some(word.register(14, false)), Some(Field::Register(word.register(1, false))), a5xx),
        Access::Size => (None, None, false),
    };
    ensure!(word.flag(0) == bit_0, "bit 0 belongs to another generation");
    let shape = match access {
        Access::Size => Shape { typed: false, dimensions: word.field(9, 10) + 1, element, count: 1 },
        _ => shape(word, element),
    };
    Ok(Resource {
        access,
        shape,
        binding: Binding { index: field(word, 41, 53), uniform: true, set: None },
        destination: (access != Access::Store).then(|| word.register(32, false)),
        data,
        coordinates: (access != Access::Size).then(|| field(word, 24, 23)),
        byte_offset,
        image_opcode: matches!(opcode, 6 | 29),
        a6xx_form: false,
    })
}
