//! Runs a program's tree. The lanes take each statement together, which meets every barrier.

use super::feedback::Vertex;
use super::{Expression, Jump, Loop, Place, Program, Role, Space, Statement};

/// A program that takes more statements is not worth a simulator's time.
const MAX_STEPS: u32 = 4000;

pub struct Machine<'p> {
    program: &'p Program,
    /// By lane.
    variables: Vec<Vec<u32>>,
    pub memories: Vec<Vec<u32>>,
    /// By lane: the jump that it is taking.
    pub jumps: Vec<Option<Jump>>,
    /// By lane.
    pub emitted: Vec<Vec<Emitted>>,
    /// By lane: a bit for each stream whose next vertex goes on with a strip.
    open_strips: Vec<u32>,
    steps: u32,
}

#[derive(Clone)]
pub struct Emitted {
    pub stream: u32,
    pub starts_strip: bool,
    pub vertex: Vertex,
}

impl<'p> Machine<'p> {
    /// The state at the end of the program, if that comes soon enough.
    pub fn run(program: &'p Program) -> Option<Self> {
        let lanes: Vec<usize> = (0..program.lanes as usize).collect();
        let mut machine = Self {
            program,
            variables: vec![vec![0; program.variables.len()]; lanes.len()],
            memories: program.memories.iter().map(|memory| memory.contents.clone()).collect(),
            jumps: vec![None; lanes.len()],
            emitted: vec![Vec::new(); lanes.len()],
            open_strips: vec![0; lanes.len()],
            steps: 0,
        };
        machine.block(program.functions.last()?, &lanes)?;
        Some(machine)
    }

    /// The lane's outputs as they stand.
    pub fn vertex(&self, lane: usize) -> Vertex {
        let outputs = self.program.memories.iter().zip(&self.memories).filter(|(it, _)| it.space == Space::Output);
        let own = outputs.map(|(it, words)| &words.as_chunks().0[lane * it.length as usize..][..it.length as usize]);
        own.flatten().copied().collect()
    }

    fn block(&mut self, statements: &[Statement], lanes: &[usize]) -> Option<()> {
        for statement in statements {
            let active = self.running(lanes);
            if !active.is_empty() {
                self.steps += 1;
                (self.steps <= MAX_STEPS).then(|| self.statement(statement, &active))??;
            }
        }
        Some(())
    }

    fn running(&self, lanes: &[usize]) -> Vec<usize> {
        lanes.iter().copied().filter(|&lane| self.jumps[lane].is_none()).collect()
    }

    fn land(&mut self, jump: Jump, lanes: &[usize]) {
        lanes.iter().for_each(|&lane| _ = self.jumps[lane].take_if(|taken| *taken == jump));
    }

    fn statement(&mut self, statement: &Statement, lanes: &[usize]) -> Option<()> {
        match statement {
            Statement::If(condition, [then, otherwise]) => {
                let (taken, others): (Vec<_>, Vec<_>) =
                    lanes.iter().partition(|&&lane| self.value(condition, lane) != 0);
                self.block(then, &taken)?;
                self.block(otherwise, &others)?;
            }
            Statement::Loop(repeat) => self.repeat(repeat, lanes)?,
            Statement::Switch(selector, cases) => {
                let case = |number| cases.iter().position(|case| case.0 == number);
                let start = |&lane| case(Some(self.value(selector, lane))).or(case(None)).map(|start| (lane, start));
                let starts: Vec<_> = lanes.iter().filter_map(start).collect();
                for (index, (_, body)) in cases.iter().enumerate() {
                    let entered = starts.iter().filter(|&&(_, start)| start <= index).map(|&(lane, _)| lane);
                    self.block(body, &entered.collect::<Vec<_>>())?;
                }
                self.land(Jump::Break, lanes);
            }
            Statement::Call(function) => {
                self.block(&self.program.functions[*function], lanes)?;
                self.land(Jump::Return, lanes);
            }
            simple => lanes.iter().for_each(|&lane| self.effect(simple, lane)),
        }
        Some(())
    }

    fn repeat(&mut self, Loop { test, tests_last, body, step }: &Loop, lanes: &[usize]) -> Option<()> {
        let (mut inside, mut tests) = (lanes.to_vec(), !tests_last);
        while !inside.is_empty() {
            inside.retain(|&lane| !tests || self.value(test, lane) != 0);
            self.block(body, &inside)?;
            self.land(Jump::Continue, &inside);
            self.block(std::slice::from_ref(step), &inside)?;
            (inside, tests) = (self.running(&inside), true);
        }
        self.land(Jump::Break, lanes);
        Some(())
    }

    fn effect(&mut self, statement: &Statement, lane: usize) {
        match statement {
            Statement::Assign(variable, value) => self.variables[lane][*variable] = self.value(value, lane),
            Statement::Store(place, value) => {
                if let Some((memory, word)) = self.locate(place, lane) {
                    self.memories[memory][word] = self.value(value, lane);
                }
            }
            Statement::Atomic(atomic, place, operands, result) => {
                let [value, comparand] = operands.each_ref().map(|operand| self.value(operand, lane));
                if let Some((memory, word)) = self.locate(place, lane) {
                    let words = if atomic.cell.is_wide() { word & !1..=word | 1 } else { word..=word };
                    let words = &mut self.memories[memory][words];
                    let old = words.iter().rfold(0, |high, &low| high << 32 | u64::from(low));
                    let new = (atomic.evaluate)(old, value, comparand);
                    words.iter_mut().zip([0, 32]).for_each(|(word, shift)| *word = (new >> shift) as u32);
                    result.iter().for_each(|&variable| self.variables[lane][variable] = old as u32);
                }
            }
            &Statement::Emit(stream) if self.emitted[lane].len() < self.program.max_vertices as usize => {
                let starts_strip = self.program.corners == 1 || self.open_strips[lane] >> stream & 1 == 0;
                let emitted = Emitted { stream, starts_strip, vertex: self.vertex(lane) };
                self.emitted[lane].push(emitted);
                self.open_strips[lane] |= 1 << stream;
            }
            Statement::EndStrip(stream) => self.open_strips[lane] &= !(1 << stream),
            Statement::Jump(jump) => self.jumps[lane] = Some(*jump),
            _ => {}
        }
    }

    /// The memory and the word. A decoy has no words that matter.
    fn locate(&self, place: &Place, lane: usize) -> Option<(usize, usize)> {
        let taken = place.alternative.as_deref().filter(|(condition, _)| self.value(condition, lane) != 0);
        let place = taken.map_or(place, |(_, other)| other);
        let memory = &self.program.memories[place.memory];
        let [row, element, component] = place.indices.each_ref().map(|index| self.value(index, lane));
        let row = if memory.space == Space::Private { lane as u32 } else { row };
        (memory.role != Role::Decoy)
            .then(|| (place.memory, ((row * memory.length + element) * memory.width + component) as usize))
    }

    fn value(&self, expression: &Expression, lane: usize) -> u32 {
        match expression {
            Expression::Constant(_, bits) => *bits,
            Expression::Lane => lane as u32,
            Expression::Variable(variable) => self.variables[lane][*variable],
            Expression::Load(place) => self.locate(place, lane).map_or(0, |(memory, word)| self.memories[memory][word]),
            Expression::Apply(operator, operands) => {
                let value = |index| operands.get(index).map_or(0, |operand| self.value(operand, lane));
                (operator.evaluate)(std::array::from_fn(value))
            }
            Expression::Choose(_, parts) => {
                self.value(&parts[if self.value(&parts[0], lane) != 0 { 1 } else { 2 }], lane)
            }
        }
    }
}
