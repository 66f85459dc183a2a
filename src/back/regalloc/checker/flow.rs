//! Runs a function on symbols: each register unit and spill slot holds a part of a temp or constant, or nothing known.
//!
//! Where paths meet, a unit keeps only what it holds on all of them. A loop is run again until its head stops changing.
//! That also forgets the copies of a temp from an earlier round, since the path into the loop has none.

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;

use super::blame;
use crate::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Traits};
use crate::back::regalloc::File;

pub(super) fn check(function: &Function, files: &[File]) -> Result<()> {
    let state = State(vec![Default::default(); files.len()]);
    let mut walk = Walk { function, files, ends: ends(function)?, state, open: Vec::new(), heads: HashMap::new() };
    let mut at = 0;
    while at < function.insts.len() {
        at = blame(function, at, walk.step(at))?;
    }
    Ok(())
}

/// For each `If` and `Loop`, the marker that closes it.
fn ends(function: &Function) -> Result<HashMap<u32, u32>> {
    let (mut ends, mut open) = (HashMap::new(), Vec::new());
    for at in function.insts.keys() {
        match (function.insts[at].kind, open.last_mut()) {
            (kind @ (Kind::If | Kind::Loop), _) => open.push((at, kind)),
            (Kind::Else, Some((_, arm @ Kind::If))) => *arm = Kind::Else,
            (Kind::BreakIf, Some((_, Kind::Loop))) => {}
            (Kind::EndIf, Some((_, Kind::Else))) | (Kind::EndLoop, Some((_, Kind::Loop))) => {
                ends.extend(open.pop().map(|(start, _)| (start, at)));
            }
            (kind, _) => ensure!(!kind.is_marker(), "{at}: {kind:?} is out of place"),
        }
    }
    ensure!(open.is_empty(), "a construct is not closed");
    Ok(ends)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Held {
    #[default]
    Unknown,
    Temp {
        temp: u32,
        part: u8,
    },
    Constant {
        bits: u32,
        part: u8,
    },
}

impl Held {
    fn of(operand: &Operand, part: u8) -> Self {
        match (operand.temp(), operand.bits()) {
            (Some(temp), _) => Self::Temp { temp: temp.0, part },
            (_, Some(bits)) => Self::Constant { bits, part },
            _ => Self::Unknown,
        }
    }
}

/// What the registers, and then the slots, of one file hold. Nothing is known of the units past the end.
#[derive(Clone, Default)]
struct Contents([Vec<Held>; 2]);

impl Contents {
    /// Keeps what `other` holds too, and returns whether anything was lost.
    fn meet(&mut self, other: &Self) -> bool {
        let mut lost = false;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            for (unit, held) in ours.iter_mut().enumerate() {
                if *held != Held::Unknown && theirs.get(unit) != Some(held) {
                    (*held, lost) = (Held::Unknown, true);
                }
            }
        }
        lost
    }
}

#[derive(Clone)]
struct State(Vec<Contents>);

impl State {
    fn meet(&mut self, other: &Self) -> bool {
        self.0.iter_mut().zip(&other.0).fold(false, |lost, (ours, theirs)| ours.meet(theirs) | lost)
    }

    /// The units at `place`, for a value of `class`.
    fn units(&mut self, place: &Operand, class: Class) -> &mut [Held] {
        let all = &mut self.0[usize::from(class.file)].0[usize::from(place.is(Constraints::IN_SLOT))];
        let (start, end) = (usize::from(place.register), usize::from(place.register) + usize::from(class.size));
        all.resize(all.len().max(end), Held::Unknown);
        &mut all[start..end]
    }

    fn write(&mut self, place: &Operand, class: Class, value: &Operand) {
        self.units(place, class).iter_mut().zip(0..).for_each(|(held, part)| *held = Held::of(value, part));
    }

    fn expect(&mut self, used: &Operand, class: Class) -> Result<()> {
        for (&mut held, part) in self.units(used, class).iter_mut().zip(0..) {
            let wanted = Held::of(used, part);
            ensure!(held == wanted && held != Held::Unknown, "a use wants {wanted:?}, and finds {held:?}");
        }
        Ok(())
    }
}

/// An `If` or a loop that the walk is in.
struct Construct {
    start: u32,
    /// Its `Else`, once the walk has come to that.
    middle: u32,
    end: u32,
    is_divergent: bool,
    /// At the start of the current arm or round.
    entry: State,
    /// On all the edges to the closing marker so far.
    exit: Option<State>,
}

struct Walk<'f, 'a> {
    function: &'f Function<'a>,
    files: &'f [File],
    ends: HashMap<u32, u32>,
    state: State,
    open: Vec<Construct>,
    /// Each loop's head as it last settled. Starting from it saves nested loops from taking exponential time.
    heads: HashMap<u32, State>,
}

impl Walk<'_, '_> {
    fn class(&self, operand: &Operand) -> Option<Class> {
        operand.temp().map(|temp| self.function.classes[temp])
    }

    /// Returns the position to go on from.
    fn step(&mut self, at: u32) -> Result<u32> {
        let inst = &self.function.insts[at];
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        if let (Kind::Move, [to], [from]) = (inst.kind, defs, uses) {
            self.copy(to, from)?;
            return Ok(at + 1);
        }
        for used in uses.iter().filter(|used| !used.is(Constraints::EDGE)) {
            self.class(used).map_or(Ok(()), |class| self.state.expect(used, class))?;
        }
        match inst.kind {
            Kind::If | Kind::Loop => self.begin(at, inst)?,
            Kind::Else | Kind::EndIf | Kind::BreakIf | Kind::EndLoop => {
                let mut construct = self.open.pop().context("no construct is open")?;
                construct.is_divergent |= inst.is(Traits::DIVERGENT);
                return self.go_on(construct, at, inst);
            }
            _ => self.define(defs),
        }
        Ok(at + 1)
    }

    fn define(&mut self, defs: &[Operand]) {
        for def in defs {
            if let Some(class) = self.class(def) {
                self.state.write(def, class, def);
            }
        }
    }

    /// A move copies whatever is there: the temps that it names give only the class.
    fn copy(&mut self, to: &Operand, from: &Operand) -> Result<()> {
        let class = self.class(to).context("a move must define a temp")?;
        if from.is(Constraints::CONSTANT) {
            self.state.write(to, class, from);
        } else {
            let held = self.state.units(from, class).to_vec();
            ensure!(!held.contains(&Held::Unknown), "a move reads a place that holds nothing known");
            self.state.units(to, class).copy_from_slice(&held);
        }
        Ok(())
    }

    /// The state after the edge from `marker` to the phis of the marker at `join`.
    fn cross(&mut self, marker: &Inst, join: u32) -> Result<State> {
        let is_edge = |operand: &&Operand| operand.is(Constraints::EDGE);
        let phis = self.function.defs(&self.function.insts[join]).iter().filter(is_edge);
        let values = self.function.uses(marker).iter().filter(is_edge);
        ensure!(phis.clone().count() == values.clone().count(), "the edge's values do not match the phis");
        let mut after = self.state.clone();
        for (phi, value) in phis.zip(values) {
            let class = self.class(phi).context("a phi must be a temp")?;
            let location = |operand: &Operand| (operand.register, operand.is(Constraints::IN_SLOT));
            ensure!(location(phi) == location(value), "the edge does not name the location of %{}", phi.value);
            // By the end of the second arm, a preset has become the phi.
            self.state.expect(if value.is_preset() && marker.kind == Kind::EndIf { phi } else { value }, class)?;
            after.write(phi, class, phi);
        }
        Ok(after)
    }

    fn begin(&mut self, start: u32, inst: &Inst) -> Result<()> {
        if inst.kind == Kind::Loop {
            self.state = self.cross(inst, start)?;
            if let Some(head) = self.heads.get(&start) {
                self.state.meet(head);
            }
        }
        let (end, is_divergent) = (self.ends[&start], inst.is(Traits::DIVERGENT));
        self.open.push(Construct { start, middle: start, end, is_divergent, entry: self.state.clone(), exit: None });
        Ok(())
    }

    /// At the `Else` or the `EndIf` of `construct`: the wave has run the arm before `marker`, or skipped it and has
    /// what it had at the arm's start. Where that arm gives a per-wave phi its value, skipping it must leave the preset.
    fn skip_arm(&mut self, construct: &mut Construct, marker: &Inst, wave_files: &[usize]) -> Result<()> {
        let function = self.function;
        let arms = [construct.middle, construct.end].map(|at| function.uses(&function.insts[at]));
        let mut written = Vec::new();
        for (index, phi) in function.defs(&function.insts[construct.end]).iter().enumerate() {
            let class = self.class(phi).context("a phi must be a temp")?;
            let [first, second] = arms.map(|values| values.get(index).copied().unwrap_or_default());
            let is_per_wave = wave_files.contains(&class.file.into());
            let presets = usize::from(first.is_preset()) + usize::from(second.is_preset());
            ensure!(presets == usize::from(is_per_wave), "just the per-wave phis of a divergent join have one preset");
            let other = if marker.kind == Kind::Else { second } else { first };
            if other.is_preset() {
                construct.entry.expect(&other, class)?;
                written.push((phi, class));
            }
        }
        for &file in wave_files {
            construct.entry.0[file].meet(&self.state.0[file]);
        }
        written.into_iter().for_each(|(phi, class)| construct.entry.write(phi, class, phi));
        Ok(())
    }

    /// Follows an edge to the end of `construct`.
    fn leave(&mut self, construct: &mut Construct, marker: &Inst) -> Result<()> {
        let mut after = self.cross(marker, construct.end)?;
        if let Some(others) = &construct.exit {
            after.meet(others);
        }
        construct.exit = Some(after);
        Ok(())
    }

    /// The files in which the wave as a whole, not each lane, takes a way through `construct`.
    fn wave_files(&self, construct: &Construct) -> Vec<usize> {
        (0..self.files.len()).filter(|&file| construct.is_divergent && self.files[file].per_wave).collect()
    }

    fn go_on(&mut self, mut construct: Construct, at: u32, inst: &Inst) -> Result<u32> {
        let wave_files = self.wave_files(&construct);
        if inst.kind == Kind::EndLoop {
            let back = self.cross(inst, construct.start)?;
            if construct.entry.meet(&back) {
                (self.state, construct.exit) = (construct.entry.clone(), None);
                let body = construct.start + 1;
                self.open.push(construct);
                return Ok(body);
            }
            self.heads.insert(construct.start, construct.entry.clone());
        } else {
            self.leave(&mut construct, inst)?;
        }
        if inst.kind == Kind::Else {
            construct.middle = at;
        }
        if matches!(inst.kind, Kind::Else | Kind::EndIf) {
            self.skip_arm(&mut construct, inst, &wave_files)?;
            self.state = construct.entry.clone();
        }
        if at != construct.end {
            self.open.push(construct);
            return Ok(at + 1);
        }
        let phis = self.function.defs(inst);
        match construct.exit {
            Some(exit) => self.state = exit,
            None => self.define(phis),
        }
        // A per-wave phi of a loop has the value of the wave's last exit, which `leave` has followed.
        for &file in wave_files.iter().filter(|_| inst.kind == Kind::EndIf) {
            self.state.0[file] = construct.entry.0[file].clone();
        }
        Ok(at + 1)
    }
}
