//! Starts loads early, for targets whose hardware stalls at the first use of a result.
//!
//! Each load moves up its block until it meets one of its operands, an earlier load that should go first, or a point
//! where its result would not fit in the registers that the occupancy allows. Nothing else moves, so state that the
//! allocator cannot see stays in order. Loads end up side by side, and one wait serves them all.

use crate::arena::{Fixed, Result, Table, Vec};
use crate::machine::{Function, Inst, Operand, Temp, Traits};

/// How many instructions a load may pass.
const WINDOW: u32 = 96;
const LOADS: Traits = Traits::DESCRIPTOR_LOAD.union(Traits::SCALAR_LOAD).union(Traits::VECTOR_LOAD);

/// Units in use in the first two register files; loads write no others.
pub type Pressure = Fixed<u16, 2>;

/// The order in which kinds of load should go; zero for anything else.
fn rank(inst: &Inst) -> u8 {
    (inst.traits & LOADS).bits()
}

fn add(pressure: &mut Pressure, function: &Function, temp: Temp, sign: i16) {
    let class = function.classes[temp];
    if let Some(units) = pressure.0.get_mut(usize::from(class.file)) {
        *units = units.saturating_add_signed(sign * i16::from(class.size));
    }
}

/// The pressure after each instruction, going by stream order alone. Uses up `use_counts`.
#[inline(never)]
pub fn measure(function: &Function, use_counts: &mut Table<Temp, u32>, after: &mut Vec<Pressure>) -> Result<Pressure> {
    function.cx.spend(function.insts.len())?;
    let (mut pressure, mut peak) = (Pressure::default(), Pressure::default());
    after.resize(function.insts.len(), pressure);
    for (inst, after) in function.insts.iter().zip(after.iter_mut()) {
        for temp in function.uses(inst).iter().filter_map(Operand::temp) {
            use_counts[temp] = use_counts[temp].wrapping_sub(1);
            if use_counts[temp] == 0 {
                add(&mut pressure, function, temp, -1);
            }
        }
        for temp in function.defs(inst).iter().filter_map(Operand::temp).filter(|&temp| use_counts[temp] != 0) {
            add(&mut pressure, function, temp, 1);
        }
        *after = pressure;
        peak = Fixed([peak[0].max(pressure[0]), peak[1].max(pressure[1])]);
    }
    Ok(peak)
}

/// `after` is from [`measure`].
#[inline(never)]
pub fn hoist_loads(function: &mut Function, after: &mut Vec<Pressure>, limits: Pressure) -> Result {
    for at in function.insts.keys() {
        let load = function.insts[at];
        if rank(&load) == 0 {
            continue;
        }
        let mut results = Pressure::default();
        function.defs(&load).iter().filter_map(Operand::temp).for_each(|temp| add(&mut results, function, temp, 1));
        let raised = |pressure: Pressure| Fixed([0, 1].map(|file| pressure[file].saturating_add(results[file])));
        let fits = |pressure| (0..2).all(|file| results[file] == 0 || raised(pressure)[file] <= limits[file]);
        // Temps are numbered in the order in which they were selected, so the newest operand bounds the search.
        let newest_operand = function.uses(&load).iter().filter_map(Operand::temp).max();
        let mut to = at;
        while to > at.saturating_sub(WINDOW).max(1)
            && fits(after[to - 1])
            && may_pass(function, &load, newest_operand, to - 1)
        {
            function.insts[to] = function.insts[to - 1];
            after[to] = raised(after[to - 1]);
            to -= 1;
        }
        if to != at {
            function.insts[to] = load;
            after[to] = raised(after[to - 1]);
        }
        function.cx.spend(1 + (at - to) / 4)?;
    }
    Ok(())
}

fn may_pass(function: &Function, load: &Inst, newest_operand: Option<Temp>, at: u32) -> bool {
    let other = &function.insts[at];
    let feeds_load = |def: &Operand| {
        def.temp().is_some_and(|temp| {
            Some(temp) <= newest_operand && function.uses(load).iter().any(|operand| operand.temp() == Some(temp))
        })
    };
    !(other.kind.is_marker()
        || other.is(Traits::FENCE)
        || load.is(Traits::READS) && !other.is(Traits::PURE | Traits::FEEDS_NEXT)
        || (1..=rank(load)).contains(&rank(other))
        || function.defs(other).iter().any(feeds_load))
}
