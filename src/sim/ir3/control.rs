//! Which threads of a wave run, and where.
//!
//! When threads part, those bound for the earlier instruction go on and the others are parked at theirs. A jump that
//! would pass parked threads parks the jumpers instead. Parked threads rejoin only at a `(jp)`, and each place where
//! some wait takes an entry of the branch stack.

use anyhow::{Result, ensure};

use super::registers::Lanes;

#[derive(Hash)]
pub struct Control {
    pub next: usize,
    running: Lanes,
    /// Ordered with the earliest place last.
    parked: Vec<(usize, Lanes)>,
    stack_size: usize,
    predication: Option<Predication>,
}

#[derive(Clone, Copy, Hash)]
struct Predication {
    /// p0.x when the region opened.
    condition: Lanes,
    sense: bool,
}

impl Control {
    pub fn new(lanes: Lanes, stack_size: usize) -> Control {
        Control { next: 0, running: lanes, parked: Vec::new(), stack_size, predication: None }
    }

    /// The threads that the next instruction acts on.
    pub fn active(&self) -> Lanes {
        match self.predication {
            Some(Predication { condition, sense }) => self.running & if sense { condition } else { !condition },
            None => self.running,
        }
    }

    /// Whether the next instruction acts on `lane`, which may be waiting there.
    pub fn will_run(&self, lane: usize) -> bool {
        let waiting = self.parked.last().filter(|(place, _)| *place == self.next).map_or(0, |&(_, lanes)| lanes);
        (self.active() | waiting) >> lane & 1 != 0
    }

    pub fn is_converged(&self) -> bool {
        self.parked.is_empty() && self.predication.is_none()
    }

    pub fn is_predicated(&self) -> bool {
        self.predication.is_some()
    }

    /// Steps onto the next instruction, and takes along the threads that wait there.
    pub fn arrive(&mut self, has_jp: bool) -> Result<()> {
        if let Some((_, lanes)) = self.parked.pop_if(|(place, _)| *place == self.next) {
            ensure!(has_jp, "missing (jp): threads wait here");
            ensure!(!self.is_predicated(), "threads rejoin inside a predicated region");
            self.running |= lanes;
        }
        self.next += 1;
        Ok(())
    }

    /// Sends the `taken` threads to `target`.
    pub fn branch(&mut self, taken: Lanes, target: usize) -> Result<()> {
        ensure!(!self.is_predicated(), "a branch inside a predicated region");
        let (taken, others) = (self.running & taken, self.running & !taken);
        if others == 0 || target == self.next {
            self.next = target;
        } else if taken != 0 && target < self.next {
            self.park(self.next, others);
            (self.next, self.running) = (target, taken);
        } else if taken != 0 {
            self.park(target, taken);
            self.running = others;
        }
        if let Some(&(earliest, _)) = self.parked.last().filter(|(place, _)| *place < self.next) {
            self.park(self.next, self.running);
            (self.next, self.running) = (earliest, 0);
        }
        // An entry that is about to be popped is free for the threads that were just parked.
        let depth = self.parked.iter().filter(|(place, _)| self.running != 0 || *place != self.next).count();
        ensure!(
            depth <= self.stack_size,
            "threads wait in {depth} places, and the branch stack has {}",
            self.stack_size
        );
        Ok(())
    }

    /// `predt` or `predf`. The second of a pair keeps the condition of the first.
    pub fn predicate(&mut self, condition: Lanes, sense: bool) {
        let condition = self.predication.map_or(condition, |open| open.condition);
        self.predication = Some(Predication { condition, sense });
    }

    pub fn end_predication(&mut self) {
        self.predication = None;
    }

    fn park(&mut self, place: usize, lanes: Lanes) {
        match self.parked.binary_search_by(|(other, _)| place.cmp(other)) {
            Ok(index) => self.parked[index].1 |= lanes,
            Err(index) => self.parked.insert(index, (place, lanes)),
        }
    }
}
