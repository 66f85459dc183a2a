//! The rules that one instruction must keep by itself, and the registers that it touches.

use anyhow::{Result, ensure};

use super::operand::TRAP_REGISTERS;
use super::scalar_ops::{self, Condition};
use super::vector_ops::Action;
use super::*;

/// The registers that an instruction reads and writes. Fails on any that do not exist or are misaligned.
pub fn registers(body: &Body, wave: WaveSize) -> Result<(RegisterSet, RegisterSet)> {
    let (vcc, m0) = (Registers::new(VCC, Type::Mask.words(wave)), Registers::new(M0, 1));
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    match body {
        Body::Scalar(scalar) => {
            reads.extend(scalar.sources.iter().map(|source| source.registers()));
            writes.push(scalar.dst);
            match scalar.op.action {
                scalar_ops::Action::ChangeExec { .. } => {
                    reads.push(Registers::new(EXEC, scalar.dst.count));
                    writes.push(Registers::new(EXEC, scalar.dst.count));
                }
                scalar_ops::Action::MoveRelative { .. } => reads.push(m0),
                scalar_ops::Action::Branch(Condition::VccIsZero(_)) => reads.push(vcc),
                _ => {}
            }
        }
        Body::Vector(vector) => {
            reads.extend(vector.sources.iter().map(|source| source.operand.registers()));
            writes.extend([vector.dst, vector.carry_out]);
            match vector.op.action {
                Action::MoveRelative { .. } => reads.push(m0),
                Action::Swap => writes.push(reads[0]),
                _ => {}
            }
        }
        Body::Interpolate(interpolate) => (reads, writes) = (vec![interpolate.weight, m0], vec![interpolate.dst]),
        Body::ScalarLoad(load) => (reads, writes) = (vec![load.base, load.scalar_offset], vec![load.dst]),
        Body::Buffer(buffer) => {
            let (taken, returned) = buffer.access.words(buffer.policy.glc);
            reads = vec![buffer.address, buffer.descriptor, buffer.scalar_offset.registers()];
            reads.push(Registers { count: taken, ..buffer.data });
            writes.push(Registers { count: returned + u32::from(buffer.tfe), ..buffer.data });
        }
        Body::Flat(flat) => (reads, writes) = (vec![flat.address, flat.scalar_address, flat.data], vec![flat.dst]),
        Body::Lds(lds) => (reads, writes) = (vec![lds.address, lds.data[0], lds.data[1]], vec![lds.dst]),
        Body::Image(image) => {
            reads.extend(image.address.iter().chain([&image.descriptor, &image.sampler]));
            if image.action.writes_memory() { &mut reads } else { &mut writes }.push(image.data);
            if let (ImageAction::Atomic(atomic), true) = (image.action, image.policy.glc) {
                writes.push(Registers { count: atomic.words, ..image.data });
            }
        }
        Body::Export(export) => reads.extend(export.channels),
    }
    Ok((checked_set(&reads)?, checked_set(&writes)?))
}

fn checked_set(all: &[Registers]) -> Result<RegisterSet> {
    let mut set = RegisterSet::default();
    for &registers in all.iter().filter(|registers| !registers.is_off() && registers.first != NULL) {
        let Registers { first, count } = registers;
        let end = match first {
            FIRST_VGPR.. => FIRST_VGPR + 256,
            // VCC is the last two SGPRs, and a run may reach into it.
            ..VCC => VCC + 2,
            _ if TRAP_REGISTERS.contains(&first) => 0,
            M0 => M0 + 1,
            _ => (first | 1) + 1,
        };
        ensure!(first + count <= end && (first < 128 || registers.is_vector()), "there is no register {registers}");
        ensure!(registers.is_vector() || first.is_multiple_of(count.min(4)), "{registers} is misaligned");
        set.insert(registers);
    }
    Ok(set)
}

impl Instruction {
    /// Checks what the encoding can express but the hardware cannot do.
    pub fn check(&self, chip: Chip) -> Result<()> {
        match &self.body {
            Body::Vector(vector) => {
                check_operand_kinds(vector)?;
                check_constant_bus(vector)?;
            }
            Body::ScalarLoad(load) => {
                ensure!(load.dst.first < M0 || load.dst.first == NULL, "a scalar load cannot write M0 or EXEC");
            }
            _ => {}
        }
        let policy = match &self.body {
            Body::Buffer(Buffer { policy, .. }) | Body::Flat(Flat { policy, .. }) => Some(policy),
            Body::Image(image) => Some(&image.policy),
            _ => None,
        };
        ensure!(
            !(self.writes_memory() && policy.is_some_and(|policy| policy.dlc)),
            "a store or atomic must not set DLC"
        );
        if chip == Chip::Gfx1010 { self.check_gfx1010_defects() } else { Ok(()) }
    }

    fn check_gfx1010_defects(&self) -> Result<()> {
        match &self.body {
            Body::Scalar(scalar) => match scalar.op.action {
                scalar_ops::Action::Branch(_) => ensure!(scalar.immediate != 0x3f, "hazard: a branch offset of 0x3f"),
                scalar_ops::Action::Prefetch => bail!("hazard: s_inst_prefetch can hang gfx1010"),
                _ => {}
            },
            Body::Image(image) => ensure!(image.nsa_words <= 1, "hazard: NSA with over five addresses"),
            Body::Flat(Flat { segment: Segment::Flat, offset, .. }) => {
                ensure!(*offset == 0, "hazard: FLAT with an offset")
            }
            Body::Flat(Flat { segment: Segment::Scratch, offset, address, .. }) => {
                let fits = address.is_off() || *offset >= 0 || offset % 4 == 0;
                ensure!(fits, "hazard: a negative, unaligned scratch offset with a VGPR address");
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether it changes memory that outlives the workgroup.
    pub fn writes_memory(&self) -> bool {
        match &self.body {
            Body::Buffer(buffer) => buffer.access.writes_memory(),
            Body::Flat(flat) => flat.access.writes_memory() && flat.segment != Segment::Scratch,
            Body::Image(image) => image.action.writes_memory(),
            _ => false,
        }
    }
}

fn check_operand_kinds(vector: &Vector) -> Result<()> {
    let in_vgpr = |index: usize| vector.sources[index].operand.registers().is_vector();
    let kinds_fit = match vector.op.action {
        Action::ReadFirstLane | Action::Swap | Action::MoveRelative { source: true, .. } => in_vgpr(0),
        Action::ReadLane => in_vgpr(0) && !in_vgpr(1),
        Action::WriteLane => !in_vgpr(0) && !in_vgpr(1),
        Action::Permute16 { .. } => in_vgpr(0) && !in_vgpr(1) && !in_vgpr(2),
        _ => true,
    };
    ensure!(kinds_fit, "an operand is in the wrong register file");
    for source in &vector.sources {
        ensure!(source.ty != Type::Mask || !source.operand.registers().is_vector(), "a lane mask cannot be a VGPR");
        ensure!(source.ty.is_float() || !(source.negate || source.absolute), "an integer source takes no NEG or ABS");
        ensure!(!(source.ty.is_float() && source.sign_extend), "a float source takes no SEXT");
    }
    ensure!(vector.output_scale == 0 || vector.op.dst.is_float(), "an integer result takes no OMOD");
    Ok(())
}

/// A VALU instruction gets two scalar values, and a 64-bit shift only one.
fn check_constant_bus(vector: &Vector) -> Result<()> {
    let mut values = Vec::new();
    if let Action::MoveRelative { .. } = vector.op.action {
        values.push(Operand::Registers(Registers::new(M0, 1)));
    }
    for source in &vector.sources {
        let free = match source.operand {
            Operand::Registers(registers) => registers.is_vector() || registers.first == NULL,
            operand => matches!(operand, Operand::Integer(_) | Operand::Float(_)),
        };
        if !free && !values.contains(&source.operand) {
            values.push(source.operand);
        }
    }
    let limit = if matches!(vector.op.sources[..], [Type::U32, Type::U64 | Type::I64]) { 1 } else { 2 };
    ensure!(values.len() <= limit, "{} scalar values exceed the constant bus limit of {limit}", values.len());
    Ok(())
}
