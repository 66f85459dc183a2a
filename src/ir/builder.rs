//! Writes a program, and improves it on the way in: each instruction is folded, simplified by the algebraic rules and
//! looked up among the earlier ones before it is appended. Front ends and passes all write through here, so every pass
//! also cleans up after itself. Errors are sticky: check the context when it suits.

use super::aliasing::RecentEffects;
use super::numbering::{Found, Numbering};
use super::*;
use crate::api::{MAX_RESOURCES, NO_BINDING, Origin, ResourceKind, SupplyKind};
use crate::arena::{BitSet, Boxed, Context, Result, Table, Vec};

/// How deep `If`s and loops may nest.
pub const MAX_NESTING: u32 = 256;
/// The length of a program, after inlining and unrolling.
pub const MAX_INSTRUCTIONS: u32 = 1 << 18;
/// The operands in lists. Each value that leaves a loop has one for each exit.
pub const MAX_LISTED_OPERANDS: u32 = 1 << 19;
/// The elements of one variable.
pub const MAX_VARIABLE_LENGTH: u32 = 1 << 14;
/// Longer variables get no store forwarding here; promotion does it for them.
const MAX_FORWARDED_LENGTH: u32 = 8;
/// A phi is looked for among so many before it.
const MAX_COMPARED_PHIS: usize = 8;
const NOT_FORWARDED: u32 = u32::MAX;

/// An `If` or a loop that is still open.
#[derive(Clone, Copy, Default)]
struct Scope {
    opening: Value,
    /// The `If`, `Else` or `Loop` that began the current arm.
    arm: Value,
    /// The innermost `Loop` outside this scope.
    outer_loop: Value,
}

pub struct Builder<'a, 'i> {
    pub cx: &'a Context<'a>,
    pub capabilities: &'i Capabilities,
    pub interface: &'i mut Interface<'a>,
    pub program: Program<'a>,
    /// Makes the float operations built from now on [`Flags::EXACT`].
    pub exact: bool,
    /// Makes the others so too, until it is known which of them feed a [`Flags::INVARIANT`] output.
    pub invariant: bool,
    numbering: Numbering<'a>,
    scopes: Vec<'a, Scope>,
    innermost_loop: Value,
    /// The instructions whose scope has ended.
    closed: BitSet<'a, Value>,
    effects: RecentEffects,
    /// For each variable made by this builder, where its components start in `last_stores`.
    forwarded: Table<'a, VariableId, u32>,
    last_stores: Vec<'a, Value>,
}

impl<'a, 'i> Builder<'a, 'i> {
    /// `expected` is a guess at the number of instructions.
    pub fn new(
        cx: &'a Context<'a>,
        capabilities: &'i Capabilities,
        interface: &'i mut Interface<'a>,
        expected: u32,
    ) -> Result<Boxed<'a, Self>> {
        Boxed::new(cx, || Self {
            cx,
            capabilities,
            exact: false,
            invariant: false,
            numbering: Numbering::new(cx, expected),
            scopes: Vec::new(cx),
            innermost_loop: Value::NONE,
            closed: BitSet::new(cx, 0),
            effects: RecentEffects::since(Value(0)),
            forwarded: Table::filled(cx, interface.variables.len(), NOT_FORWARDED),
            last_stores: Vec::new(cx),
            interface,
            program: Program::with_capacity(cx, expected),
        })
    }

    /// Moves the finished program into `into`.
    pub fn finish(&mut self, into: &mut Program<'a>) -> Result {
        if !self.scopes.is_empty() {
            self.cx.internal("an if or a loop was left open");
        }
        self.program.insts.shrink_to_fit();
        self.program.facts.shrink_to_fit();
        core::mem::swap(&mut self.program, into);
        self.cx.check()
    }

    /// If there is to be a source map, what is added from now on comes from the context's position.
    #[inline]
    pub fn note_origin(&mut self) {
        if self.program.origins.is_kept() {
            self.set_origin();
        }
    }

    #[cold]
    #[inline(never)]
    fn set_origin(&mut self) {
        let origin = Origin { position: self.cx.position(), in_previous: 0 };
        self.program.origins.set_from(self.program.insts.len(), origin);
    }

    /// Adds any instruction but a marker or a phi, and returns its value, which may be an earlier one.
    pub fn emit(&mut self, mut inst: Inst) -> Value {
        if inst.op.is(Traits::ALU) {
            return rules::simplify(self, &mut inst);
        }
        if inst.op.is_store() {
            inst = inst.with_type(self.program[inst.stored()].ty());
        }
        rules::simplify_access(self, &mut inst).unwrap_or_else(|| self.emit_access(&inst))
    }

    /// [`Builder::emit`], for an ALU instruction to which no rule applies, and of which `known` is what can be inferred.
    #[inline]
    pub fn emit_settled(&mut self, mut inst: Inst, known: Known) -> Value {
        let [a, b, c] = inst.args;
        if a > b && inst.op.is(Traits::COMMUTES) && self.program.constant(b).is_none() {
            inst.args = [b, a, c];
        }
        match self.numbering.insert_at_once(&self.program, &inst, self.program.insts.next_key()) {
            true => self.append_known(&inst, known),
            false => self.find_or_append(&inst, Value(0)),
        }
    }

    fn emit_access(&mut self, inst: &Inst) -> Value {
        match inst.op {
            Op::LoadVariable => self.forward_variable(inst).unwrap_or_else(|| self.append(inst)),
            Op::StoreVariable => {
                self.note_store(inst, self.program.insts.next_key());
                self.append(inst)
            }
            _ if inst.op.is(Traits::STABLE) => self.number(inst),
            _ if inst.op.is(Traits::READS) && !inst.flags.contains(Flags::COHERENT) => self.emit_load(inst),
            _ => {
                if inst.op.is(Traits::EFFECT) {
                    self.effects.push(self.program.insts.next_key());
                }
                self.append(inst)
            }
        }
    }

    /// A load of writable memory is the last store to its word, or an earlier load, if nothing came between.
    #[inline(never)]
    fn emit_load(&mut self, load: &Inst) -> Value {
        if self.interface.is_unchanging(load) {
            return self.number(load);
        }
        let last_change = self.effects.last_change(&self.program, load);
        let store = self.program.insts.get(last_change).filter(|_| !self.closed.contains(last_change));
        store.and_then(|store| aliasing::forwarded(store, load)).unwrap_or_else(|| self.number_since(load, last_change))
    }

    /// Adds an instruction whose operands are a list.
    pub fn emit_list(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let inst = self.with_list(inst, operands);
        self.emit_access(&inst)
    }

    fn with_list(&mut self, inst: Inst, operands: &[Value]) -> Inst {
        let start = self.program.pool.len();
        let _ = self.cx.spend(operands.len() as u32 / 4);
        if start + operands.len() as u32 > MAX_LISTED_OPERANDS {
            self.cx.over_limit("too many operands of image instructions and loop exits", MAX_LISTED_OPERANDS);
        }
        self.program.pool.extend_from_slice(operands);
        inst.with_args([Value(start), Value(operands.len() as u32), Value::NONE])
    }

    /// Finds or appends `inst` without simplifying it, which is how a rule builds without recursing.
    #[inline]
    pub(super) fn number(&mut self, inst: &Inst) -> Value {
        self.number_since(inst, Value(0))
    }

    #[inline(never)]
    fn number_since(&mut self, inst: &Inst, oldest: Value) -> Value {
        let is_new = self.numbering.insert_at_once(&self.program, inst, self.program.insts.next_key());
        if is_new { self.append(inst) } else { self.find_or_append(inst, oldest) }
    }

    #[inline(never)]
    fn find_or_append(&mut self, inst: &Inst, oldest: Value) -> Value {
        // After a failure nothing polls the caller, so no long task may begin.
        if self.numbering.is_crowded() && self.cx.check().is_ok() {
            self.numbering.grow(self.cx, &self.program);
        }
        let usable = |earlier| inst.op == Op::Const || earlier >= oldest && !self.closed.contains(earlier);
        match self.numbering.find_or_insert(&self.program, inst, self.program.insts.next_key(), usable) {
            Found::Usable(earlier) => return earlier,
            Found::Unusable(earlier) => self.note_repeat(earlier),
            Found::Nothing => {}
        }
        self.append(inst)
    }

    #[inline(never)]
    fn note_repeat(&mut self, earlier: Value) {
        let inst = &self.program[earlier];
        let is_input = matches!(inst.op, Op::Input | Op::Interpolate) && !inst.is_interpolated_at_offset();
        if is_input && self.scopes.first().is_some_and(|outermost| outermost.opening < earlier) {
            self.program.repeated_inputs.push(earlier);
        }
    }

    #[inline(never)]
    fn append(&mut self, inst: &Inst) -> Value {
        self.append_known(inst, self.infer(inst))
    }

    #[cfg_attr(not(kshade_small), inline(always))]
    fn append_known(&mut self, inst: &Inst, known: Known) -> Value {
        // A failure is recorded, and the caller's next check ends the work.
        let _ = self.cx.spend(1);
        if self.program.insts.len() >= MAX_INSTRUCTIONS {
            self.cx.over_limit("too many instructions after inlining and unrolling", MAX_INSTRUCTIONS);
            return Value(0);
        }
        self.program.ops.insert(inst.op);
        self.program.has_other_widths |= !inst.has_basic_type();
        self.program.facts.push(known);
        self.program.insts.push(*inst)
    }

    /// Appends an instruction just as it is, for a program that is read from text.
    #[cfg(feature = "std")]
    pub(super) fn append_verbatim(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let inst = if inst.op.is(Traits::LIST) {
            self.with_list(inst, operands)
        } else {
            inst.with_args(core::array::from_fn(|place| operands.get(place).copied().unwrap_or_default()))
        };
        self.append(&inst)
    }

    /// Whether the chip has `op` on words.
    #[inline]
    pub fn has(&self, op: Op) -> bool {
        !self.capabilities.missing.contains(op)
    }

    /// Whether `value` may be used here in the strict form.
    pub fn is_visible(&self, value: Value) -> bool {
        !self.closed.contains(value) || self.program[value].op == Op::Const
    }

    pub fn constant(&mut self, ty: Type, bits: u32) -> Value {
        self.number(&Inst::new(Op::Const, []).with_bits(bits).with_type(ty))
    }

    /// [`Builder::constant`], for any width. `bits` must fit the type.
    pub fn wide_constant(&mut self, ty: Type, bits: u64) -> Value {
        match u32::try_from(bits) {
            Ok(bits) => self.constant(ty, bits),
            Err(_) => {
                let words = [self.word(bits as u32), self.word((bits >> 32) as u32)];
                self.number(&Inst::new(Op::Pack, words).with_type(ty))
            }
        }
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(Type::Word, bits)
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.word(value.to_bits())
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.ternary(op, a, Value::NONE, Value::NONE)
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.ternary(op, a, b, Value::NONE)
    }

    /// An op on values alone, whose type follows from the op and its operands.
    #[inline(never)]
    pub fn ternary(&mut self, op: Op, a: Value, b: Value, c: Value) -> Value {
        let mut inst = Inst::new(op, [a, b, c]);
        if op == Op::Select || op.keeps_type() {
            inst = inst.with_type(self.program[if op == Op::Select { b } else { a }].ty());
        }
        self.emit_rounding(inst)
    }

    /// A conversion or a width op, whose result is of type `to`.
    pub fn convert(&mut self, op: Op, to: Type, a: Value) -> Value {
        self.emit_rounding(Inst::new(op, [a]).with_type(to))
    }

    #[inline(always)]
    fn emit_rounding(&mut self, mut inst: Inst) -> Value {
        if !self.may_rearrange() && inst.op.is(Traits::FLOAT) {
            inst.flags |= if self.exact { Flags::EXACT } else { Flags::EXACT | Flags::INVARIANT };
        }
        self.emit(inst)
    }

    /// Whether a formula may depend on what else the shader computes.
    #[inline]
    pub fn may_rearrange(&self) -> bool {
        !(self.exact | self.invariant)
    }

    /// The same access, with its constant offset added to its address. The sum is made of words.
    pub fn without_offset(&mut self, access: Inst) -> Inst {
        let offset = self.word(access.offset());
        let sum = if access.address().is_some() { self.iadd(access.address(), offset) } else { offset };
        if Modes::of(access.op) != Modes::GLOBAL {
            return access.with_address(sum).with_offset(0);
        }
        let wrapped = self.binary(Op::ULt, sum, offset);
        let carry = self.select_words(wrapped, 1, 0);
        access.with_raw_address([sum, self.iadd(access.raw_address()[1], carry)]).with_offset(0)
    }

    pub fn system(&mut self, which: SystemValue, component: u32) -> Value {
        let ty = if which == SystemValue::FrontFacing { Type::Bool } else { Type::Word };
        self.emit(Inst::new(Op::System, []).with_system_value(which, component).with_type(ty))
    }

    pub fn supplied(&mut self, kind: SupplyKind, index: u32) -> Value {
        self.emit(Inst::new(Op::Supplied, []).with_supplied(kind, index))
    }

    pub fn image(&mut self, op: Op, image: ResourceId, form: ImageForm, operands: &ImageOperands) -> Value {
        if op == Op::AtomicImage {
            self.require_atomic(op, form.atomic, form.atomic_type());
        }
        self.emit_list(Inst::new(op, []).with_resource(image).with_image_form(form), operands.list())
    }

    pub fn extract(&mut self, of: Value, result: u32) -> Value {
        self.emit(Inst::new(Op::Extract, [of]).with_index(result))
    }

    /// Finds or declares a resource. Call it at the first use, so that unused resources do not count.
    pub fn resource(&mut self, kind: ResourceKind, set: u32, binding: u32, count: u32) -> ResourceId {
        let resources = &mut self.interface.resources;
        let same = |known: &ResourceDecl| (known.kind, known.set, known.binding) == (kind, set, binding);
        if let Some(id) = resources.keys().find(|&id| same(&resources[id])) {
            let known = &mut resources[id].count;
            *known = if *known == 0 || count == 0 { 0 } else { count.max(*known) };
            return id;
        }
        if resources.len() as usize >= MAX_RESOURCES {
            self.cx.over_limit("too many resources", MAX_RESOURCES as u32);
            return ResourceId(0);
        } else if set == NO_BINDING {
            self.cx.over_limit("a descriptor set's number is too high", set - 1);
        }
        resources.push(ResourceDecl { kind, set, binding, count, ..ResourceDecl::default() })
    }

    /// [`Builder::resource`] with all of a declaration. Declarations of one binding that disagree leave it no format.
    pub fn declare_resource(&mut self, declared: &ResourceDecl) -> ResourceId {
        let new = self.interface.resources.next_key();
        let id = self.resource(declared.kind, declared.set, declared.binding, declared.count);
        self.declare_bytes(id, declared.bytes);
        self.interface.resources[id].is_unchanging &= declared.is_unchanging;
        let format = &mut self.interface.resources[id].format;
        *format = if id == new || *format == declared.format { declared.format } else { TexelFormat::UNKNOWN };
        id
    }

    /// Notes that a `LoadUniform` may read `buffer` up to byte `end`. Each such load needs this.
    pub fn declare_bytes(&mut self, buffer: ResourceId, end: u32) {
        let bytes = &mut self.interface.resources[buffer].bytes;
        *bytes = end.max(*bytes);
    }
}

/// Variables. A load whose store is plainly visible is forwarded here, so code without branches needs no promotion.
impl Builder<'_, '_> {
    pub fn variable(&mut self, variable: Variable) -> VariableId {
        if variable.length > MAX_VARIABLE_LENGTH {
            self.cx.over_limit("an array has too many elements", MAX_VARIABLE_LENGTH);
        }
        if self.interface.variables.next_key().is_none() {
            self.cx.over_limit("too many variables after inlining", VariableId::NONE.0.into());
            return VariableId(0);
        }
        if variable.length <= MAX_FORWARDED_LENGTH {
            let start = self.last_stores.len();
            self.forwarded.push(start);
            self.last_stores.resize(start + variable.length * u32::from(variable.width), Value::NONE);
        } else {
            self.forwarded.push(NOT_FORWARDED);
        }
        self.interface.variables.push(variable)
    }

    /// Reads component `offset % 4` of element `offset / 4 + element`.
    pub fn load_variable(&mut self, variable: VariableId, offset: u32, element: Value) -> Value {
        let ty = self.interface.variables[variable].ty;
        self.emit(Inst::new(Op::LoadVariable, [element]).with_variable(variable).with_offset(offset).with_type(ty))
    }

    pub fn store_variable(&mut self, variable: VariableId, offset: u32, element: Value, value: Value) {
        self.emit(Inst::new(Op::StoreVariable, [element, value]).with_variable(variable).with_offset(offset));
    }

    fn last_store_slot(&self, access: &Inst) -> Option<u32> {
        let variable = access.variable();
        let (start, width) = (self.forwarded[variable], u32::from(self.interface.variables[variable].width));
        (start != NOT_FORWARDED && access.address().is_none())
            .then(|| start + access.element() * width + access.component())
    }

    fn note_store(&mut self, store: &Inst, position: Value) {
        match self.last_store_slot(store) {
            Some(slot) => self.last_stores[slot] = position,
            None => self.forwarded[store.variable()] = NOT_FORWARDED,
        }
    }

    fn forward_variable(&mut self, load: &Inst) -> Option<Value> {
        let store = self.last_stores[self.last_store_slot(load)?];
        if store.is_none() {
            return self.innermost_loop.is_none().then(|| self.constant(load.ty(), 0));
        }
        let in_this_loop = self.innermost_loop.is_none() || store > self.innermost_loop;
        (in_this_loop && !self.closed.contains(store)).then(|| self.program[store].stored())
    }
}

/// Control flow, as the stream has it. Front ends go through [`Flow`].
impl Builder<'_, '_> {
    fn open(&mut self, marker: Inst) -> Value {
        if self.scopes.len() >= MAX_NESTING {
            self.cx.over_limit("control flow nests too deeply", MAX_NESTING);
        }
        let opening = self.append(&marker);
        self.scopes.push(Scope { opening, arm: opening, outer_loop: self.innermost_loop });
        opening
    }

    /// Ends the current arm with `marker`, to which the arm's first instruction then points.
    fn end_arm(&mut self, marker: Inst) -> Value {
        let (arm, end) = (self.scopes.top().arm, self.append(&marker));
        self.program.insts[arm] = self.program[arm].linked_to(end);
        self.closed.insert_range(arm..end);
        self.scopes.top().arm = end;
        end
    }

    pub fn begin_if(&mut self, condition: Value) {
        self.open(Inst::new(Op::If, [condition]));
    }

    pub fn begin_else(&mut self) {
        self.end_arm(Inst::new(Op::Else, []));
    }

    /// Adds the `Else` too, if there was none. Phis must follow at once, so make their constants before.
    pub fn end_if(&mut self) {
        let Scope { opening, arm, .. } = *self.scopes.top();
        if arm == opening {
            self.begin_else();
        }
        self.end_arm(Inst::new(Op::EndIf, []).linked_to(opening));
        self.scopes.pop();
    }

    /// Takes back the innermost `If` in place of ending it, if nothing has been added since it began.
    pub fn cancel_empty_if(&mut self) -> bool {
        let is_empty = self.scopes.top().opening.next() == self.program.insts.next_key();
        if is_empty {
            self.scopes.pop();
            self.program.insts.pop();
            self.program.facts.pop();
        }
        is_empty
    }

    pub fn phi(&mut self, then: Value, otherwise: Value) -> Value {
        if then == otherwise && self.is_visible(then) {
            return then;
        }
        let phi = Inst::new(Op::Phi, [then, otherwise]).with_type(self.program[then].ty());
        let neighbours = self.program.insts.keys().rev().take(MAX_COMPARED_PHIS);
        let same = neighbours.take_while(|&at| self.program[at].op == Op::Phi).find(|&at| self.program[at] == phi);
        same.unwrap_or_else(|| self.append(&phi))
    }

    pub fn begin_loop(&mut self) {
        self.innermost_loop = self.open(Inst::new(Op::Loop, []));
        self.effects = RecentEffects::since(self.innermost_loop);
    }

    /// Asks for the innermost loop to be unrolled.
    pub fn hint_unrolling(&mut self) {
        self.program.insts[self.innermost_loop].flags |= Flags::UNROLLS;
    }

    /// A phi that keeps its `first` value until [`Builder::close_loop_phi`] gives it another.
    pub fn loop_phi(&mut self, first: Value) -> Value {
        let itself = self.program.insts.next_key();
        self.append(&Inst::new(Op::LoopPhi, [first, itself]).with_type(self.program[first].ty()))
    }

    pub fn close_loop_phi(&mut self, phi: Value, again: Value) {
        self.program.insts[phi].args[1] = again;
    }

    pub fn break_if(&mut self, condition: Value, flags: Flags) {
        self.append(&Inst::new(Op::BreakIf, [condition]).linked_to(self.innermost_loop).with_flags(flags));
    }

    /// Phis must follow at once, so make their constants before.
    pub fn end_loop(&mut self) {
        self.end_arm(Inst::new(Op::EndLoop, []).linked_to(self.innermost_loop));
        self.innermost_loop = self.scopes.pop().unwrap_or_default().outer_loop;
    }

    /// `values` has one for each `BreakIf` of the loop just ended.
    pub fn exit_phi(&mut self, ty: Type, values: &[Value]) -> Value {
        match values {
            [first, rest @ ..] if rest.iter().all(|value| value == first) && self.is_visible(*first) => *first,
            _ => {
                let phi = self.with_list(Inst::new(Op::ExitPhi, []).with_type(ty), values);
                self.append(&phi)
            }
        }
    }
}
