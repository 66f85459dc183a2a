//! Makes a program's statements. Each variable is live from the start to the end, where all is mixed into the results.

use kshade::Target;
use kshade::api::Stage;

use super::atomics::{ATOMICS, Cell};
use super::declare::{Features, declare, small_float};
use super::operators::{Need, OPERATORS, Operator};
use super::{Expression, Jump, Kind, Loop, Memory, Place, Program, Role, Space, Statement};
use crate::choices::Choices;

const MAX_NESTING: u32 = 7;
const FLOAT_LEVELS: u32 = 2;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Scope {
    depth: u32,
    may_break: bool,
    may_continue: bool,
    may_return: bool,
    /// Every lane of the workgroup is here.
    is_converged: bool,
}

struct Generator<'c, 'b> {
    choices: &'c mut Choices<'b>,
    program: Program,
    features: Features,
    /// The variables below this may be assigned. The others count the rounds of loops.
    assignable: usize,
    /// The expression being made must be the same in all lanes.
    is_uniform: bool,
    /// The memory whose other rows may be read, since a barrier stands on each side.
    published: Option<usize>,
    statements_left: u32,
}

fn word(bits: u32) -> Expression {
    Expression::Constant(Kind::Word, bits)
}

fn apply<const N: usize>(name: &str, operands: [Expression; N]) -> Expression {
    Expression::Apply(Operator::named(name), operands.into())
}

fn as_word(kind: Kind, value: Expression) -> Expression {
    match kind {
        Kind::Word => value,
        Kind::Bool => apply("flag", [value]),
        Kind::Float => apply("scaled", [value]),
    }
}

impl Program {
    pub fn generate(choices: &mut Choices, target: Target) -> Program {
        let (program, features) = declare(choices, target);
        let (assignable, statements_left) = (program.variables.len(), choices.pick(&[3, 6, 12, 12, 25, 25, 50, 100]));
        let mut g =
            Generator { choices, program, features, assignable, is_uniform: false, published: None, statements_left };
        for _ in 0..g.choices.pick(&[0, 0, 0, 1, 2]) {
            let body = g.block(Scope { depth: 1, may_return: true, ..Scope::default() });
            g.program.functions.push(body);
        }
        let has_barriers = matches!(g.program.stage, Stage::Compute | Stage::TessControl) && g.choices.one_in(2);
        let scope =
            Scope { is_converged: has_barriers, may_return: !has_barriers && g.choices.one_in(3), ..Scope::default() };
        let mut main = g.beginning();
        if g.program.has(Need::LaneDerivatives) {
            let sum = apply("add", [Expression::Variable(0), apply("slopes", [Expression::Lane])]);
            main.push(Statement::Assign(0, sum));
        }
        g.visit_memories(&mut main);
        while g.statements_left > 0 && !g.choices.is_empty() {
            g.statement(scope, &mut main);
        }
        g.ending(scope, &mut main);
        g.program.functions.push(main);
        g.program
    }
}

impl Generator<'_, '_> {
    /// Gives the variables values that the compiler cannot know. A few stay zero, and some are uniform.
    fn beginning(&mut self) -> Vec<Statement> {
        let uniform = self.program.memories.iter().position(|memory| {
            matches!(memory.space, Space::Uniform | Space::Push)
                && (memory.kind, memory.role) == (Kind::Word, Role::ReadOnly)
        });
        let period = self.choices.pick(&[3, 1, 2, 100]);
        let assign = |index: usize| {
            let memory = uniform.filter(|_| index.is_multiple_of(period)).unwrap_or(1);
            let mixed = apply("mul", [self.fixed_load(memory, index as u32), word(2 * index as u32 + 1)]);
            let value = match self.program.variables[index] {
                Kind::Word => mixed,
                Kind::Bool => apply("odd", [apply("shr", [mixed, word(3)])]),
                Kind::Float => apply("from_int", [mixed]),
            };
            Statement::Assign(index, value)
        };
        (0..self.assignable).filter(|index| index % 7 != 2).map(assign).collect()
    }

    /// Writes and reads each memory once, so that none is idle.
    fn visit_memories(&mut self, main: &mut Vec<Statement>) {
        for index in 2..self.program.memories.len() {
            let Memory { space, role, kind, .. } = self.program.memories[index];
            if space.is_written() && role != Role::ReadOnly {
                self.store(index, main);
            }
            if !matches!(role, Role::Tally(_)) {
                let sum = apply("add", [Expression::Variable(0), as_word(kind, self.load(index))]);
                main.push(Statement::Assign(0, sum));
            }
        }
    }

    fn ending(&mut self, scope: Scope, main: &mut Vec<Statement>) {
        let mut values: Vec<_> = self
            .program
            .variables
            .iter()
            .enumerate()
            .map(|(index, &kind)| as_word(kind, Expression::Variable(index)))
            .collect();
        for (index, memory) in self.program.memories.iter().enumerate() {
            if memory.role == Role::Owned && matches!(memory.space, Space::Private | Space::Shared) {
                let words = memory.length * memory.width;
                let sampled = (0..words).step_by(words as usize / 8 + 1);
                values.extend(sampled.map(|at| as_word(memory.kind, self.fixed_load(index, at))));
            }
        }
        if scope.is_converged {
            self.exchange(main);
        }
        for (index, value) in values.into_iter().enumerate() {
            let sum = apply("xor", [apply("mul", [Expression::Variable(0), word(33)]), value]);
            main.push(Statement::Assign(0, sum));
            if index % 32 == 2 {
                self.report(index as u32 / 32 + 1, main);
            }
        }
        self.report(0, main);
        if self.program.stage == Stage::Geometry {
            main.push(Statement::Emit(0));
        }
    }

    fn emit(&mut self, into: &mut Vec<Statement>) {
        let stream = self.choices.pick(&self.program.capturing.as_ref().map_or(vec![0], |it| it.streams()));
        for _ in 0..self.choices.pick(&[1, 1, 2, 3, 0]) {
            let at = self.choices.up_to(7);
            into.extend([
                Statement::Store(self.fixed_place(0, at), self.expression(Kind::Word, 1)),
                Statement::Emit(stream),
            ]);
        }
        into.extend(self.choices.one_in(3).then_some(Statement::EndStrip(stream)));
    }

    fn report(&self, at: u32, main: &mut Vec<Statement>) {
        let sum = apply("add", [self.fixed_load(0, at), Expression::Variable(0)]);
        main.push(Statement::Store(self.fixed_place(0, at), sum));
    }

    fn lane(&self) -> Expression {
        if matches!(self.program.stage, Stage::Compute | Stage::TessControl | Stage::Geometry) {
            Expression::Lane
        } else {
            word(0)
        }
    }

    /// Word `at` of the lane's own row.
    fn fixed_place(&self, index: usize, at: u32) -> Place {
        let memory = &self.program.memories[index];
        let is_by_lane = memory.rows >= self.program.lanes && !matches!(memory.space, Space::Uniform | Space::Push);
        let row = if is_by_lane { self.lane() } else { word(0) };
        Place::new(index, [row, word(at / memory.width % memory.length), word(at % memory.width)])
    }

    fn fixed_load(&self, memory: usize, at: u32) -> Expression {
        Expression::Load(Box::new(self.fixed_place(memory, at)))
    }

    fn block(&mut self, scope: Scope) -> Vec<Statement> {
        let mut statements = Vec::new();
        for _ in 0..self.choices.pick(&[1, 1, 2, 2, 3, 5, 0]) {
            self.statement(scope, &mut statements);
        }
        statements
    }

    /// A block that may end in a jump.
    fn arm(&mut self, scope: Scope) -> Vec<Statement> {
        let mut statements = self.block(scope);
        let jump = match self.choices.below(10) {
            9 | 8 if scope.may_break => Jump::Break,
            7 if scope.may_continue => Jump::Continue,
            6 if scope.may_return => Jump::Return,
            5 if self.program.stage == Stage::Fragment && self.choices.one_in(2) => Jump::Kill,
            _ => return statements,
        };
        statements.push(Statement::Jump(jump));
        statements
    }

    fn statement(&mut self, scope: Scope, into: &mut Vec<Statement>) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = self.statements_left > 0 && scope.depth < MAX_NESTING;
        let inner = Scope { depth: scope.depth + 1, is_converged: false, ..scope };
        match self.choices.below(24) {
            4..8 => {
                let memory = self.memory(|space, role, _| space.is_written() && role != Role::ReadOnly);
                self.store(memory.unwrap_or(0), into);
            }
            8..13 if may_nest => {
                let (condition, is_converged) = self.control(scope, |g| g.expression(Kind::Bool, 2));
                let inner = Scope { is_converged, ..inner };
                let arms = [self.arm(inner), if self.choices.one_in(2) { self.arm(inner) } else { Vec::new() }];
                into.push(Statement::If(condition, arms));
            }
            13..17 if may_nest => self.repeat(scope, into),
            17 if may_nest => self.switch(inner, into),
            18 if !self.program.functions.is_empty() => {
                into.push(Statement::Call(self.choices.below(self.program.functions.len())))
            }
            19 | 20 if scope.is_converged => self.exchange(into),
            19 | 20 | 23 if self.program.stage == Stage::Geometry => self.emit(into),
            21 => self.load_vector(into),
            22 => {
                // Values that change places make cycles of copies.
                let [a, b] = [0; 2].map(|_| self.variable(Kind::Word, self.assignable).unwrap_or(0));
                into.extend(
                    [(0, a), (a, b), (b, 0)].map(|(to, from)| Statement::Assign(to, Expression::Variable(from))),
                );
            }
            _ => {
                let (variable, depth) = (self.choices.below(self.assignable), self.choices.pick(&[1, 2, 2, 3, 0]));
                into.push(Statement::Assign(variable, self.expression(self.program.variables[variable], depth)));
            }
        }
    }

    /// What steers a construct, and whether the workgroup stays together in it.
    fn control<T>(&mut self, scope: Scope, make: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        self.is_uniform = self.choices.one_in(3);
        (make(self), std::mem::take(&mut self.is_uniform) && scope.is_converged)
    }

    fn repeat(&mut self, scope: Scope, into: &mut Vec<Statement>) {
        let counter = self.program.variables.len();
        let ((start, limit, compare, step), is_converged) = self.control(scope, Self::count);
        self.program.variables.push(Kind::Word);
        let is_converged = is_converged && self.choices.one_in(2);
        let tests_last = compare != "ne" && self.choices.one_in(4);
        let inner = Scope {
            depth: scope.depth + 1,
            may_break: !is_converged,
            may_continue: !(is_converged || tests_last && self.program.is_tgsi),
            may_return: scope.may_return,
            is_converged,
        };
        let body = if self.choices.one_in(4) { self.arm(inner) } else { self.block(inner) };
        let test = apply(compare, [Expression::Variable(counter), limit]);
        let step = Box::new(Statement::Assign(counter, apply("add", [Expression::Variable(counter), word(step)])));
        into.extend([Statement::Assign(counter, start), Statement::Loop(Loop { test, tests_last, body, step })]);
    }

    /// A counter's start, limit, test and step. Near the end of its range it may wrap, and the program is then dropped.
    fn count(&mut self) -> (Expression, Expression, &'static str, u32) {
        let rounds = self.choices.pick(&[2, 3, 1, 4, 0, 5, 9, 34]);
        let base = self.choices.pick(&[0, 0, 0, 0, 1, 5, u32::MAX - 2, i32::MAX as u32 - 6, 1 << 31]);
        let far = match self.choices.one_in(2) {
            true => apply("add", [apply("and", [self.expression(Kind::Word, 1), word(3)]), word(base)]),
            false => word(base.wrapping_add(rounds)),
        };
        let stride: u32 = self.choices.pick(&[1, 1, 1, 2, 3]);
        match self.choices.below(8) {
            0..5 => (word(base), far, self.choices.pick(&["ult", "ilt", "ile", "ule"]), stride),
            5 => (far, word(base), "ne", u32::MAX),
            _ => (far, word(base), self.choices.pick(&["igt", "ige", "ugt"]), stride.wrapping_neg()),
        }
    }

    fn switch(&mut self, inner: Scope, into: &mut Vec<Statement>) {
        let (selector, _) = self.control(inner, |g| apply("and", [g.expression(Kind::Word, 1), word(7)]));
        let (count, first, default) = (1 + self.choices.up_to(4), self.choices.up_to(7), self.choices.up_to(6));
        let inner = Scope { may_break: true, ..inner };
        let case = |index| {
            let mut body = self.arm(inner);
            if !matches!(body.last(), Some(Statement::Jump(_))) && !self.choices.one_in(3) {
                body.push(Statement::Jump(Jump::Break));
            }
            ((index != default).then_some((first + 3 * index) % 8), body)
        };
        into.push(Statement::Switch(selector, (0..count).map(case).collect()));
    }

    fn memory(&mut self, suits: impl Fn(Space, Role, Kind) -> bool) -> Option<usize> {
        let memories = self.program.memories.iter().enumerate();
        let suited: Vec<_> =
            memories.filter(|(_, each)| suits(each.space, each.role, each.kind)).map(|(at, _)| at).collect();
        (!suited.is_empty()).then(|| self.choices.pick(&suited))
    }

    fn variable(&mut self, kind: Kind, below: usize) -> Option<usize> {
        let start = self.choices.below(below);
        (start..below).chain(0..start).find(|&index| self.program.variables[index] == kind)
    }

    fn store(&mut self, index: usize, into: &mut Vec<Statement>) {
        let memory = &self.program.memories[index];
        let (space, role, kind, width) = (memory.space, memory.role, memory.kind, memory.width);
        let has_atomics = self.features.atomics && matches!(space, Space::Shared | Space::Storage | Space::Raw);
        let (place, value) = (self.place(index), self.expression(kind, 1));
        into.push(match role {
            // A float is kept from zero, whose sign a minimum may take either way.
            Role::Tally(atomic) if atomic.cell == Cell::Float => {
                let nonzero = apply("fadd", [value, Expression::Constant(kind, 0.25f32.to_bits())]);
                Statement::Atomic(atomic, place, [nonzero, word(0)], None)
            }
            Role::Tally(atomic) => Statement::Atomic(atomic, place, [value, self.expression(kind, 0)], None),
            Role::Decoy => Statement::Store(place, apply("shl", [value, word(16)])),
            _ if has_atomics && self.program.stage == Stage::Compute && self.choices.one_in(3) => {
                let (atomic, result) =
                    (&ATOMICS[self.choices.below(ATOMICS.len())], self.variable(kind, self.assignable));
                // Left to chance, a comparison would never hold.
                let (place, comparand) = match atomic.compares() && self.choices.one_in(2) {
                    true => (self.fixed_place(index, 1), self.fixed_load(index, 1)),
                    false => (place, self.expression(kind, 0)),
                };
                Statement::Atomic(atomic, place, [value, comparand], result)
            }
            _ if self.choices.one_in(3) => {
                let element = self.vector_index(index, into);
                for component in 0..width {
                    let place = Place::new(index, [self.lane(), Expression::Variable(element), word(component)]);
                    into.push(Statement::Store(place, self.expression(kind, 0)));
                }
                return;
            }
            _ => Statement::Store(place, value),
        });
    }

    /// A new variable that holds an index into `memory`.
    fn vector_index(&mut self, memory: usize, into: &mut Vec<Statement>) -> usize {
        let index = self.index(self.program.memories[memory].length, false);
        self.program.variables.push(Kind::Word);
        into.push(Statement::Assign(self.program.variables.len() - 1, index));
        self.program.variables.len() - 1
    }

    /// Loads all the components of one element, which a back end may merge.
    fn load_vector(&mut self, into: &mut Vec<Statement>) {
        let index = self.memory(|_, role, _| matches!(role, Role::Owned | Role::ReadOnly)).unwrap_or(0);
        let element = self.vector_index(index, into);
        let (kind, width) = (self.program.memories[index].kind, self.program.memories[index].width);
        for component in 0..width {
            let mut place = self.fixed_place(index, component);
            place.indices[1] = Expression::Variable(element);
            let variable = self.variable(kind, self.assignable);
            into.extend(variable.map(|variable| Statement::Assign(variable, Expression::Load(Box::new(place)))));
        }
    }

    /// Reads what other lanes wrote.
    fn exchange(&mut self, into: &mut Vec<Statement>) {
        self.published =
            self.memory(|space, role, _| matches!(space, Space::Shared | Space::Output) && role != Role::Decoy);
        into.push(Statement::Barrier);
        if let Some(memory) = self.published {
            let loaded = as_word(self.program.memories[memory].kind, Expression::Load(Box::new(self.place(memory))));
            let sum = apply("add", [loaded, Expression::Variable(0)]);
            into.extend([Statement::Assign(0, sum), Statement::Barrier]);
        }
        self.published = None;
    }

    fn index(&mut self, count: u32, strays: bool) -> Expression {
        if self.choices.below(5) < 2 {
            return word(self.choices.up_to(count - 1));
        }
        let depth = self.choices.pick(&[0, 0, 0, 1]);
        let any = self.expression(Kind::Word, depth);
        match self.choices.below(4) {
            // An operator hides a constant, which TGSI would refuse as an index. Half of these are near the end.
            0 | 1 if strays => apply("add", [apply("and", [any, word(3)]), word(count.saturating_sub(2))]),
            _ if strays => apply("add", [any, word(self.choices.word())]),
            0 | 1 => apply("umin", [apply("and", [any, word(count.next_power_of_two() - 1)]), word(count - 1)]),
            2 if count > 1 => apply("add", [apply("and", [any, word(1)]), word(self.choices.up_to(count - 2))]),
            _ => apply("urem", [any, word(count)]),
        }
    }

    /// A place in that memory, or a choice between that and one in another memory of its sort.
    fn place(&mut self, index: usize) -> Place {
        let Memory { space, role, kind, .. } = self.program.memories[index];
        let mut place = self.plain_place(index);
        let has_shared = self.program.memories.iter().any(|memory| memory.space == Space::Shared);
        let may_vary = match space {
            // Both buffers are loaded from, and the unwanted word may be another wave's. The simulator takes that for a
            // missing wait if a barrier for shared memory alone came between, as after its zeroing.
            Space::Storage if self.program.lanes > 32 && has_shared => false,
            Space::Storage | Space::Shared => self.program.has(Need::VariablePointers),
            Space::Texture => self.program.has(Need::ChosenImages),
            _ => false,
        };
        // Between the barriers of an exchange, only the published memory is sure to be whole.
        if may_vary && self.published.is_none() && self.choices.one_in(3) {
            let other =
                self.memory(|its_space, its_role, its_kind| (its_space, its_role, its_kind) == (space, role, kind));
            place.alternative =
                Some(Box::new((self.expression(Kind::Bool, 1), self.plain_place(other.unwrap_or(index)))));
        }
        place
    }

    fn plain_place(&mut self, index: usize) -> Place {
        let memory = &self.program.memories[index];
        let (rows, length, width, strays) = (memory.rows, memory.length, memory.width, memory.role == Role::Decoy);
        let is_own = memory.role == Role::Owned || strays && matches!(memory.space, Space::Output | Space::Private);
        let indexes_vectors = !self.program.is_tgsi && width > 1;
        let row = match is_own && self.published != Some(index) {
            true => self.lane(),
            false if self.program.has_rows(memory) => self.index(rows, strays),
            false => word(0),
        };
        let element = self.index(length, strays);
        let component = match indexes_vectors && self.choices.one_in(3) {
            true => self.index(width, strays),
            false => word(self.choices.up_to(width - 1)),
        };
        Place::new(index, [row, element, component])
    }

    fn load(&mut self, memory: usize) -> Expression {
        let load = Expression::Load(Box::new(self.place(memory)));
        if self.program.memories[memory].role == Role::Decoy { apply("low16", [load]) } else { load }
    }

    fn expression(&mut self, kind: Kind, depth: u32) -> Expression {
        self.expression_at(kind, depth, 0)
    }

    /// `level` is that of a float.
    fn expression_at(&mut self, kind: Kind, depth: u32, level: u32) -> Expression {
        if depth == 0 || self.choices.below(8) == 0 {
            return self.leaf(kind);
        }
        if self.choices.one_in(24) {
            let condition = self.expression(Kind::Bool, depth - 1);
            let [then, otherwise] = [0; 2].map(|_| self.expression_at(kind, depth - 1, level));
            return Expression::Choose(kind, Box::new([condition, then, otherwise]));
        }
        let (letter, level) = match kind {
            Kind::Word => (b'w', FLOAT_LEVELS),
            Kind::Bool => (b'b', FLOAT_LEVELS),
            Kind::Float => (b'F', level),
        };
        let suits = |operator: &&Operator| {
            operator.letters[0] == letter
                && (level > 0 || !operator.letters.contains(&b'f'))
                && operator.needs.iter().all(|need| self.program.needs.contains(need))
                && (operator.is_in_tgsi() || !self.program.is_tgsi)
        };
        // Some needs have hundreds of operators, so the need is chosen first.
        let need = if self.choices.one_in(2) { self.choices.pick(&self.program.needs) } else { Need::Nothing };
        let of = |need| OPERATORS.iter().filter(|operator| operator.needs[0] == need).filter(suits).collect::<Vec<_>>();
        let suited = Some(of(need)).filter(|suited| !suited.is_empty()).unwrap_or_else(|| of(Need::Nothing));
        let operator = suited[self.choices.bits() as usize % suited.len()];
        // Floats pass through a conversion, which should not use up their depth.
        let float_depth = if kind == Kind::Float { depth - 1 } else { depth };
        let operand = |letter: &u8| match letter {
            b'w' => self.expression(Kind::Word, depth - 1),
            b'b' => self.expression(Kind::Bool, depth - 1),
            b'F' => self.expression_at(Kind::Float, float_depth, level),
            b'f' => self.expression_at(Kind::Float, float_depth, level - 1),
            _ => self.expression(Kind::Float, depth - 1),
        };
        Expression::Apply(operator, operator.letters[1..].iter().map(operand).collect())
    }

    fn leaf(&mut self, kind: Kind) -> Expression {
        let (choice, is_uniform) = (self.choices.below(12), self.is_uniform);
        let is_readable = |space, role, held| {
            held == kind
                && !matches!(role, Role::Tally(_))
                && (!is_uniform || matches!(space, Space::Uniform | Space::Push))
        };
        if (choice >= 10 || is_uniform && choice >= 6)
            && let Some(memory) = self.memory(is_readable)
        {
            return self.load(memory);
        }
        let count = self.program.variables.len();
        match (choice, kind) {
            (9, Kind::Word) if !is_uniform => self.lane(),
            (8, Kind::Word) if !is_uniform && count > self.assignable => Expression::Variable(count - 1),
            (3.., _) if !is_uniform && let Some(variable) = self.variable(kind, count) => {
                Expression::Variable(variable)
            }
            (1.., Kind::Bool) => apply("odd", [self.leaf(Kind::Word)]),
            (_, Kind::Bool) => Expression::Constant(kind, self.choices.up_to(1).wrapping_neg()),
            (_, Kind::Word) => word(self.choices.word()),
            (_, Kind::Float) => Expression::Constant(kind, small_float(self.choices.byte().into())),
        }
    }
}
