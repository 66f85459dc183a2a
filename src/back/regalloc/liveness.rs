//! Liveness in one backward sweep, with no fixed point and no set per block.
//!
//! Structure makes that enough. A value that a loop uses and does not define lives through the whole loop, so it dies
//! at the loop's end. The values that come alive in the second arm of an `If` are logged and put aside while the first
//! arm is swept; the same list tells the forward walk what to bring back at the `Else`.

use super::choose::Shape;
use super::construct::Construct;
use super::{File, MAX_FILES};
use crate::arena::{Fixed, Result, Table, Vec};
use crate::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Temp, Traits};
use core::ops::Range;

pub(super) const NOWHERE: u32 = u32::MAX;
pub(super) const NO_REGISTER: u16 = Operand::NO_REGISTER;

type PerFile = Fixed<u32, MAX_FILES>;

/// What the allocator keeps for each temp.
#[derive(Clone, Copy)]
pub(super) struct Record {
    /// A copy, so that an operand takes one look-up.
    pub class: Class,
    /// Where the backward sweep is.
    is_live: bool,
    /// The position of the last use in stream order, or the end of the loop that keeps it alive.
    pub last_use: u32,
    /// A phi that it flows into, or the result that overwrites it.
    pub phi: Temp,
    /// The index of an operand that wants it in a vector or a fixed register.
    pub constrained_use: u32,
    pub register: u16,
    /// The register that it had. Before that: the one that would save a copy to a fixed register, or for a phi, that
    /// one of its values had.
    pub preferred: u16,
    pub slot: u16,
    /// How deeply nested the walk was when it got its register.
    pub level: u16,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            class: Class::default(),
            is_live: false,
            last_use: 0,
            phi: Temp::NONE,
            constrained_use: NOWHERE,
            register: NO_REGISTER,
            preferred: NO_REGISTER,
            slot: NO_REGISTER,
            level: 0,
        }
    }
}

impl Record {
    /// The units that it would cover at `register`.
    #[inline]
    pub fn units(&self, register: u32) -> Range<u32> {
        register..register + u32::from(self.class.size)
    }
}

/// What an instruction asks of assignment: a bit for each file that it touches, and one for all else.
#[derive(Clone, Copy, Default)]
pub(super) struct Demands(u8);

impl Demands {
    /// More than any register for each use, and one for at most one definition.
    const CONSTRAINED: Self = Self(1 << MAX_FILES);
    const ALL: Self = Self(u8::MAX);

    fn touch(&mut self, file: u8) {
        self.0 |= 1 << (file % 8);
    }

    pub fn touches(self, file: u8) -> bool {
        self.0 >> (file % 8) & 1 != 0
    }

    pub fn is_constrained(self) -> bool {
        self.0 & Self::CONSTRAINED.0 != 0
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub temp: Temp,
    pub next: u32,
    /// The first arm of the `If` does not use it.
    pub second_arm_only: bool,
    /// Where it was when the `If` began.
    pub register: u16,
}

/// A register that the value defined at some position would like, because it ends in a fixed one.
#[derive(Clone, Copy, Default)]
pub(super) struct Claim {
    pub at: u32,
    pub temp: Temp,
    pub register: u16,
}

/// What makes an operand need more than "any register".
pub(super) const CONSTRAINED: Constraints = CONSTRAINED_USE.union(Constraints::EARLY);
pub(super) const CONSTRAINED_USE: Constraints =
    Constraints::ADJACENT.union(Constraints::FIXED).union(Constraints::TIED);

pub(super) struct Liveness<'a> {
    pub demands: Vec<'a, Demands>,
    pub records: Table<'a, Temp, Record>,
    pub constructs: Vec<'a, Construct>,
    pub links: Vec<'a, Link>,
    /// The latest first.
    pub claims: Vec<'a, Claim>,
    pub least_units: PerFile,
    pub peak: PerFile,
    /// The run of units that the widest instruction needs.
    pub widest: PerFile,
    /// The lowest ceiling of any operand.
    pub ceiling: PerFile,
    /// Arrays start here, above the fixed registers that are needed while one is live. If they would leave no room for
    /// the widest instruction between them and a ceiling, that room is below them too.
    pub array_floor: PerFile,
}

/// The room that the uses, or the definitions, of one instruction need.
#[derive(Default)]
struct Room {
    /// For the operands that may go anywhere, with the worst padding.
    units: PerFile,
    fixed_end: PerFile,
    demands: Demands,
}

/// The run of units in which a value of `class` fits, wherever that starts.
fn padded_size(class: Class) -> u32 {
    u32::from(class.size) + u32::from(class.align) - 1
}

/// A construct that the backward sweep is inside.
#[derive(Clone, Copy, Default)]
struct Frame {
    construct: u32,
    /// The length of the log when the sweep entered.
    log_start: u32,
    outer_peak: PerFile,
    outer_widest: PerFile,
}

struct Sweep<'a, 's> {
    function: &'s mut Function<'a>,
    liveness: &'s mut Liveness<'a>,
    files: &'s [File],
    /// The position of each definition. Only loops need it.
    defined_at: Table<'a, Temp, u32>,
    /// The numbers of the constructs, in the order in which they end.
    endings: Vec<'a, u32>,
    /// The temps that came alive inside the open constructs.
    log: Vec<'a, Temp>,
    frames: Vec<'a, Frame>,
    /// The open loops, outermost first.
    loops: Vec<'a, u32>,
    pressure: PerFile,
    peak: PerFile,
    widest: PerFile,
    /// Over the instructions swept so far: one past the highest fixed unit, and the position of the first to have one.
    fixed_end: PerFile,
    next_fixed: PerFile,
    arrays: PerFile,
}

impl<'a> Liveness<'a> {
    pub(super) fn new(function: &Function<'a>) -> Self {
        let cx = function.cx;
        let mut records = Table::filled(cx, function.classes.len(), Record::default());
        records.iter_mut().zip(function.classes.iter()).for_each(|(record, &class)| record.class = class);
        Self {
            records,
            demands: Vec::filled(cx, function.insts.len(), Demands::CONSTRAINED),
            constructs: Vec::new(cx),
            links: Vec::new(cx),
            claims: Vec::new(cx),
            least_units: PerFile::default(),
            peak: PerFile::default(),
            widest: PerFile::default(),
            ceiling: Fixed([u32::MAX; MAX_FILES]),
            array_floor: PerFile::default(),
        }
    }

    /// The outer values that die in the second arm of an `If`, or at the end of a loop.
    pub(super) fn dying_in(&self, construct: &Construct) -> impl Iterator<Item = &Link> + use<'_, 'a> {
        core::iter::successors(self.links.get(construct.dying), |link| self.links.get(link.next))
    }

    #[inline(never)]
    pub(super) fn analyse(&mut self, function: &mut Function<'a>, files: &[File]) -> Result {
        let cx = function.cx;
        let mut sweep = Sweep {
            function,
            liveness: self,
            files,
            defined_at: Table::new(cx),
            endings: Vec::new(cx),
            log: Vec::new(cx),
            frames: Vec::new(cx),
            loops: Vec::new(cx),
            pressure: PerFile::default(),
            peak: PerFile::default(),
            widest: PerFile::default(),
            fixed_end: PerFile::default(),
            next_fixed: Fixed([NOWHERE; MAX_FILES]),
            arrays: PerFile::default(),
        };
        sweep.find_constructs()?;
        sweep.run()
    }
}

impl Sweep<'_, '_> {
    fn find_constructs(&mut self) -> Result {
        let function = &*self.function;
        function.cx.spend(function.insts.len())?;
        let (mut open, mut has_loop) = (Vec::new(function.cx), false);
        for (at, inst) in function.insts.entries() {
            match inst.kind {
                Kind::If | Kind::Loop => {
                    has_loop |= inst.kind == Kind::Loop;
                    let construct = Construct { start: at, first_arm_end: NOWHERE, dying: NOWHERE, ..<_>::default() };
                    open.push(self.liveness.constructs.push(construct));
                }
                Kind::Else => self.liveness.constructs[*open.top()].first_arm_end = at,
                Kind::BreakIf => self.liveness.constructs[*open.top()].exits += 1,
                Kind::EndIf | Kind::EndLoop => {
                    let number = open.pop().unwrap_or(NOWHERE);
                    let construct = &mut self.liveness.constructs[number];
                    (construct.end, construct.first_arm_end) = (at, construct.first_arm_end.min(at));
                    self.endings.push(number);
                }
                _ => {}
            }
        }
        if has_loop {
            self.defined_at.resize(function.classes.len(), 0);
            for (at, inst) in function.insts.entries() {
                function.defs(inst).iter().filter_map(Operand::temp).for_each(|temp| self.defined_at[temp] = at);
            }
        }
        Ok(())
    }

    fn run(&mut self) -> Result {
        for at in self.function.insts.keys().rev() {
            let inst = self.function.insts[at];
            self.function.cx.spend(1 + inst.operands().len() as u32 / 4)?;
            if !self.visit_plain(at, &inst) {
                self.visit(at, &inst)?;
            }
        }
        for file in 0..self.files.len() as u32 {
            let arrays_end = self.liveness.array_floor[file] + self.arrays[file];
            self.liveness.least_units[file] = (arrays_end + self.widest[file]).max(self.fixed_end[file]);
            if arrays_end + self.widest[file] > self.liveness.ceiling[file] {
                self.liveness.array_floor[file] = self.liveness.array_floor[file].max(self.widest[file]);
            }
        }
        (self.liveness.peak, self.liveness.widest) = (self.peak, self.widest);
        self.function.cx.check()
    }

    /// What [`Sweep::visit`] would do, if the instruction has one definition at most, and nothing constrained.
    #[inline]
    fn visit_plain(&mut self, at: u32, inst: &Inst) -> bool {
        let operands = self.function.operands.slice_mut(inst.operands());
        let Some((defs, uses)) = operands.split_at_mut_checked(inst.defs().len()) else { return false };
        if inst.kind != Kind::Target || defs.len() > 1 || uses.iter().any(|operand| operand.is(CONSTRAINED_USE)) {
            return false;
        }
        let (records, mut demands, mut room) = (&mut self.liveness.records, Demands::default(), PerFile::default());
        if let [def] = defs
            && let Some(temp) = def.temp()
        {
            let record = &mut records[temp];
            let (class, file) = (record.class, u32::from(record.class.file));
            if def.is(CONSTRAINED_USE) || class.is_array || record.preferred != NO_REGISTER || !record.is_live {
                return false;
            }
            record.is_live = false;
            self.peak[file] = self.peak[file].max(self.pressure[file]);
            self.pressure[file] -= u32::from(class.size);
            self.widest[file] = self.widest[file].max(padded_size(class));
            self.liveness.ceiling[file] = self.liveness.ceiling[file].min(class.ceiling.into());
            room[file] = if def.is(Constraints::EARLY) { padded_size(class) } else { 0 };
            demands.touch(class.file);
        }
        let (mut revives, is_in_loop) = (false, !self.loops.is_empty());
        for operand in uses.iter_mut().rev() {
            let Some(temp) = operand.temp() else { continue };
            let record = &mut records[temp];
            let (class, file) = (record.class, u32::from(record.class.file));
            demands.touch(class.file);
            if !class.is_array {
                room[file] += padded_size(class);
                self.widest[file] = self.widest[file].max(room[file]);
            }
            if record.is_live {
                continue;
            } else if is_in_loop {
                revives = true;
                continue;
            }
            operand.constraints |= Constraints::KILL;
            (record.is_live, record.last_use) = (true, record.last_use.max(at));
            self.pressure[file] += u32::from(class.size);
            if !self.frames.is_empty() {
                self.log.push(temp);
            }
        }
        if revives {
            inst.uses().rev().for_each(|index| self.note_use(at, index));
        }
        self.liveness.demands[at] = demands;
        true
    }

    /// Going backwards, pressure falls only at definitions and markers, so a peak is seen just before one of those.
    fn note_peak(&mut self) {
        self.peak = Fixed(core::array::from_fn(|file| self.peak.0[file].max(self.pressure.0[file])));
    }

    #[inline(never)]
    fn visit(&mut self, at: u32, inst: &Inst) -> Result {
        let (mut defined, mut used) = (Room::default(), Room::default());
        self.note_peak();
        let apart = self.visit_defs(at, inst, &mut defined);
        if inst.kind.is_marker() {
            self.cross_marker(inst)?;
        }
        self.visit_uses(at, inst, &mut used);
        self.liveness.demands[at] = if inst.kind.is_marker() {
            Demands::ALL
        } else {
            Demands(Demands::CONSTRAINED.0 | defined.demands.0 | used.demands.0)
        };
        for file in 0..self.files.len() as u32 {
            let (fixed_end, used, defined) =
                (used.fixed_end[file].max(defined.fixed_end[file]), used.units[file], defined.units[file]);
            let width = if apart { used + defined } else { used.max(defined) };
            if fixed_end != 0 {
                (self.fixed_end[file], self.next_fixed[file]) = (self.fixed_end[file].max(fixed_end), at);
            }
            if width != 0 {
                self.widest[file] = self.widest[file].max(fixed_end + width);
            }
        }
        Ok(())
    }

    /// Adds the vector that starts at operand number `index`, if one does, to `room`.
    #[inline]
    fn measure(&mut self, index: u32, end: u32, room: &mut Room) {
        let operand = self.function.operands[index];
        let class = self.function.classes[Temp(operand.value)];
        room.demands.touch(class.file);
        if class.is_array || operand.is(Constraints::EDGE | Constraints::ADJACENT | Constraints::IN_SLOT) {
            return;
        }
        let file = u32::from(class.file);
        let mut shape = Shape::of(class);
        if index + 1 < end && self.function.operands[index + 1].is(Constraints::ADJACENT) {
            let vector_align = self.files.get(file as usize).map_or(1, |file| file.vector_align);
            shape = Shape::of_vector(self.function, index..end, vector_align).0;
        }
        if operand.is(Constraints::FIXED) {
            room.fixed_end[file] = room.fixed_end[file].max(u32::from(operand.register) + shape.len);
        } else {
            room.units[file] += shape.len + shape.align - 1;
        }
    }

    /// Returns whether the definitions need room apart from the uses.
    fn visit_defs(&mut self, at: u32, inst: &Inst, room: &mut Room) -> bool {
        let (mut apart, mut previous_vector) = (false, Fixed([NOWHERE; MAX_FILES]));
        for index in inst.defs() {
            let operand = self.function.operands[index];
            let Some(temp) = operand.temp() else { continue };
            let class = self.function.classes[temp];
            let (file, size) = (u32::from(class.file), u32::from(class.size));
            if core::mem::take(&mut self.liveness.records[temp].is_live) {
                self.pressure[file] -= size;
            } else {
                self.function.operands[index].constraints |= Constraints::KILL;
                self.liveness.records[temp].last_use = at;
            }
            if class.is_array {
                self.arrays[file] += padded_size(class);
                if self.liveness.records[temp].last_use >= self.next_fixed[file] {
                    self.liveness.array_floor[file] = self.fixed_end[file];
                }
            } else {
                self.liveness.ceiling[file] = self.liveness.ceiling[file].min(class.ceiling.into());
            }
            if self.liveness.records[temp].preferred != NO_REGISTER {
                self.claim(at, inst, index);
            }
            self.measure(index, inst.defs().end, room);
            apart |= operand.is(Constraints::TIED | Constraints::EARLY);
            if !operand.is(Constraints::EDGE | Constraints::ADJACENT) {
                // One result could take the only place that fits another. Early ones are placed while the
                // instruction can still start over.
                let previous = core::mem::replace(&mut previous_vector[file], index);
                if previous != NOWHERE {
                    self.make_early(previous);
                    self.make_early(index);
                    apart = true;
                }
            }
        }
        apart
    }

    /// Notes the register that definition number `index` prefers, and passes it on to a use that it would overwrite.
    fn claim(&mut self, at: u32, inst: &Inst, index: u32) {
        let (function, temp) = (&*self.function, Temp(self.function.operands[index].value));
        let register = self.liveness.records[temp].preferred;
        self.liveness.claims.push(Claim { at, temp, register });
        let mut uses =
            function.uses(inst).iter().skip_while(|source| !source.is(Constraints::TIED | Constraints::HINT));
        let member = index - inst.defs().start;
        let source = uses.nth(member as usize).filter(|source| member == 0 || source.is(Constraints::ADJACENT));
        if let Some(source) = source.and_then(Operand::temp).filter(|&source| !self.liveness.records[source].is_live) {
            self.liveness.records[source].preferred = register;
        }
    }

    fn make_early(&mut self, index: u32) {
        let def = &mut self.function.operands[index];
        if !def.is(Constraints::FIXED | Constraints::TIED) {
            def.constraints |= Constraints::EARLY;
        }
    }

    /// Goes from right to left, so that a `BreakIf`'s condition outlives the copies of its edge.
    fn visit_uses(&mut self, at: u32, inst: &Inst, room: &mut Room) {
        let (mut leads_vector, uses) = (false, inst.uses());
        let frame = self.frames.last().filter(|_| inst.kind.is_marker());
        let edge = frame
            .map_or(&Construct::default(), |frame| &self.liveness.constructs[frame.construct])
            .edge_from(self.function, inst);
        for index in uses.clone().rev() {
            let operand = self.function.operands[index];
            let Some(temp) = operand.temp() else { continue };
            self.measure(index, uses.end, room);
            let record = &mut self.liveness.records[temp];
            if operand.is(Constraints::EDGE) {
                record.phi = Temp(self.function.operands[edge.phi_for(index)].value);
            } else if leads_vector || operand.is(Constraints::ADJACENT | Constraints::FIXED) {
                record.constrained_use = index;
            } else if operand.is(Constraints::TIED) && inst.defs().len() == 1 && !record.is_live {
                record.phi = Temp(self.function.operands[inst.defs().start].value);
            }
            if operand.is(Constraints::FIXED) {
                record.preferred = operand.register;
            }
            leads_vector = operand.is(Constraints::ADJACENT);
            self.note_use(at, index);
        }
    }

    #[inline]
    fn note_use(&mut self, at: u32, index: u32) {
        let Some(temp) = self.function.operands[index].temp().filter(|&temp| self.make_live(temp)) else { return };
        let record = &mut self.liveness.records[temp];
        record.last_use = record.last_use.max(at);
        if !self.keep_through_loop(temp) {
            self.function.operands[index].constraints |= Constraints::KILL;
        }
    }

    #[inline]
    fn make_live(&mut self, temp: Temp) -> bool {
        let record = &mut self.liveness.records[temp];
        let (is_new, class) = (!core::mem::replace(&mut record.is_live, true), record.class);
        if is_new {
            self.pressure[u32::from(class.file)] += u32::from(class.size);
            if !self.frames.is_empty() {
                self.log.push(temp);
            }
        }
        is_new
    }

    /// The outermost open loop that does not define `temp`.
    #[inline]
    fn loop_around_use_of(&self, temp: Temp) -> Option<u32> {
        let is_outside = |&number: &u32| self.liveness.constructs[number].start > self.defined_at[temp];
        self.loops.last().filter(|innermost| is_outside(innermost))?;
        self.loops.iter().copied().find(is_outside)
    }

    #[inline]
    fn keep_through_loop(&mut self, temp: Temp) -> bool {
        let Some(number) = self.loop_around_use_of(temp) else { return false };
        self.add_dying(number, temp);
        let (class, end) = (self.function.classes[temp], self.liveness.constructs[number].end);
        let record = &mut self.liveness.records[temp];
        record.last_use = record.last_use.max(end);
        // It was live all along in the part of the loop that has been swept.
        let (file, size) = (u32::from(class.file), u32::from(class.size));
        self.peak[file] += size;
        let inner_frames = self.frames.iter_mut().rev().take_while(|frame| frame.construct != number);
        inner_frames.for_each(|frame| frame.outer_peak[file] += size);
        true
    }

    fn add_dying(&mut self, number: u32, temp: Temp) {
        let construct = &mut self.liveness.constructs[number];
        construct.dying = self.liveness.links.push(Link { temp, next: construct.dying, ..Link::default() });
    }

    fn cross_marker(&mut self, marker: &Inst) -> Result {
        match marker.kind {
            Kind::EndIf | Kind::EndLoop => {
                let construct = self.endings.pop().unwrap_or(NOWHERE);
                let outer_peak = core::mem::replace(&mut self.peak, self.pressure);
                let outer_widest = core::mem::take(&mut self.widest);
                self.frames.push(Frame { construct, log_start: self.log.len(), outer_peak, outer_widest });
                if marker.kind == Kind::EndLoop {
                    self.loops.push(construct);
                }
            }
            Kind::Else => self.put_second_arm_aside(marker.is(Traits::DIVERGENT))?,
            Kind::If => {
                let mut link = self.liveness.constructs[self.frames.top().construct].dying;
                while let Some(&Link { temp, next, .. }) = self.liveness.links.get(link) {
                    self.liveness.links[link].second_arm_only = self.make_live(temp);
                    link = next;
                }
                self.leave_construct();
            }
            Kind::Loop => {
                self.loops.pop();
                self.leave_construct();
            }
            _ => {}
        }
        Ok(())
    }

    fn put_second_arm_aside(&mut self, divergent: bool) -> Result {
        let Frame { construct, log_start, .. } = *self.frames.top();
        self.function.cx.spend(self.log.len() - log_start)?;
        let mut kept = log_start;
        for entry in log_start..self.log.len() {
            let temp = self.log[entry];
            if !self.liveness.records[temp].is_live {
                continue;
            }
            let class = self.function.classes[temp];
            let per_wave = self.files.get(usize::from(class.file)).is_some_and(|file| file.per_wave);
            if divergent && per_wave || self.loop_around_use_of(temp).is_some() {
                self.log[kept] = temp;
                kept += 1;
            } else {
                self.liveness.records[temp].is_live = false;
                self.pressure[u32::from(class.file)] -= u32::from(class.size);
                self.add_dying(construct, temp);
            }
        }
        self.log.truncate(kept);
        Ok(())
    }

    fn leave_construct(&mut self) {
        let frame = self.frames.pop().unwrap_or_default();
        let construct = &mut self.liveness.constructs[frame.construct];
        for file in 0..MAX_FILES as u32 {
            construct.widest[file] = self.widest[file] as u16;
            self.widest[file] = self.widest[file].max(frame.outer_widest[file]);
            self.peak[file] = self.peak[file].max(frame.outer_peak[file]);
        }
        if self.frames.is_empty() {
            self.log.clear();
        }
    }
}
