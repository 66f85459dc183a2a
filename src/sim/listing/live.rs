//! How many registers hold a value that is still needed, at each instruction.
//!
//! It is counted on the allocated machine form, which knows what the bytes do not: the extent of an array, the outputs
//! that lie in registers at the end, and each lane's own way through a branch. One backward sweep carries the live units
//! along the edges, and is repeated while a loop's top gains any.

use std::collections::BTreeSet;

use crate::back::machine::{Constraints, Function, Inst, Kind, Operand};
use crate::back::regalloc::File;
use crate::back::source_map::Placement;
use crate::{back, passes};

/// In 32-bit registers: those that an instruction writes, and those whose values outlast it or end at it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub per_lane: u32,
    pub per_wave: u32,
}

/// Watches a compile that makes a source map.
#[derive(Default)]
pub struct LiveRegisters {
    files: Vec<File>,
    /// From each of these offsets on.
    by_offset: Vec<(u32, Live)>,
}

/// Each with its file.
type Units = BTreeSet<(u8, u16)>;

/// An `If` or a loop that the sweep is in.
struct Construct {
    after: Units,
    /// What the second arm starts with.
    otherwise: Units,
    /// The position of its last marker.
    end: usize,
}

impl LiveRegisters {
    pub fn at(&self, offset: u32) -> Live {
        let started = &self.by_offset[..self.by_offset.partition_point(|&(first, _)| first <= offset)];
        started.last().or(self.by_offset.first()).map(|&(_, live)| live).unwrap_or_default()
    }

    fn count(&self, units: &Units) -> Live {
        let words = |per_wave: bool| {
            let files = units.iter().filter_map(|&(file, _)| self.files.get(usize::from(file)));
            let halves = files.filter(|file| file.per_wave == per_wave).map(|file| if file.in_halves { 1 } else { 2 });
            halves.sum::<u32>().div_ceil(2)
        };
        Live { per_lane: words(false), per_wave: words(true) }
    }

    /// The count at each position. `loop_tops` has what each loop starts with, by the position of its end.
    fn sweep(&self, function: &Function, loop_tops: &mut [Units]) -> Vec<Live> {
        let (mut live, mut open) = (Units::new(), Vec::<Construct>::new());
        let mut counts = vec![Live::default(); function.insts.len() as usize];
        for (at, inst) in function.insts.iter().enumerate().rev() {
            let (defs, uses) = (units(function, function.defs(inst)), units(function, function.uses(inst)));
            let after = self.count(&(&live | &defs));
            live = &live - &defs;
            cross(inst, at, &mut live, &mut open, loop_tops);
            live.extend(uses);
            let before = self.count(&live);
            counts[at] =
                Live { per_lane: before.per_lane.max(after.per_lane), per_wave: before.per_wave.max(after.per_wave) };
        }
        counts
    }
}

/// Turns what is live after a marker into what is live before it, its operands apart.
fn cross(inst: &Inst, at: usize, live: &mut Units, open: &mut Vec<Construct>, loop_tops: &mut [Units]) {
    if matches!(inst.kind, Kind::EndIf | Kind::EndLoop) {
        open.push(Construct { after: live.clone(), otherwise: Units::new(), end: at });
    }
    let Some(innermost) = open.last_mut() else { return };
    match inst.kind {
        Kind::EndLoop => live.clone_from(&loop_tops[at]),
        Kind::BreakIf => live.extend(&innermost.after),
        Kind::Loop => loop_tops[innermost.end].clone_from(live),
        Kind::Else => innermost.otherwise = std::mem::replace(live, innermost.after.clone()),
        Kind::If => live.extend(&innermost.otherwise),
        Kind::EndIf | Kind::Target | Kind::Entry | Kind::Move => {}
    }
    if matches!(inst.kind, Kind::If | Kind::Loop) {
        open.pop();
    }
}

fn units(function: &Function, operands: &[Operand]) -> Units {
    let in_registers = operands.iter().filter(|it| !it.is(Constraints::IN_SLOT) && it.register != Operand::NO_REGISTER);
    let placed = in_registers.filter_map(|operand| Some((function.classes[operand.temp()?], operand.register)));
    placed
        .flat_map(|(class, first)| (first..first + u16::from(class.size)).map(move |unit| (class.file, unit)))
        .collect()
}

impl passes::Observer for LiveRegisters {}

impl back::Observer for LiveRegisters {
    fn after_allocation(&mut self, _: &Function, files: &[File]) {
        self.files = files.into();
    }

    fn after_encoding(&mut self, function: &Function, placement: &Placement) {
        let mut loop_tops = vec![Units::new(); function.insts.len() as usize];
        let counts = loop {
            let earlier = loop_tops.clone();
            let counts = self.sweep(function, &mut loop_tops);
            if loop_tops == earlier {
                break counts;
            }
        };
        // Only the first program of a chain comes before.
        let start = placement.iter().next().map_or(0, |(offset, _)| offset);
        self.by_offset.retain(|&(offset, _)| offset < start);
        self.by_offset.extend(placement.iter().map(|(offset, at)| (offset, counts[at as usize])));
    }
}
