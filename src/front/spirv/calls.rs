//! Calls are inlined: the walk steps into the callee, whose ids are defined anew each time. A parameter is another name
//! for its argument, so pointers and images pass as freely as values.

use super::blocks::BlockId;
use super::control::{Construct, Next, Role};
use super::decorations::Qualifiers;
use super::ids::{Definition, Kind, Marks};
use super::limits::MAX_CALLS;
use super::pointers::{Pointer, Storage};
use super::types::{Shape, TypeId};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Label, VariableId};

#[derive(Clone, Copy, Default)]
pub(super) struct Call {
    /// Tells this call from every other.
    pub serial: u32,
    function: u32,
    /// The position and the block of the `OpFunctionCall`. The entry point has none.
    site: u32,
    caller: BlockId,
    /// Its place among the constructs.
    construct: u32,
    /// What it returns, if it does so in one place only.
    result: Definition,
    /// Or else the first of the variables that each return stores to.
    result_variables: VariableId,
    has_stored_result: bool,
    result_type: TypeId,
}

impl Translator<'_, '_, '_> {
    pub(super) fn call_entry_point(&mut self) -> Result<Next> {
        self.begin_call(self.entry.function, Call::default())
    }

    pub(super) fn call(&mut self) -> Result<Next> {
        self.begin_call(self.word(2), Call { site: self.inst.at, caller: self.block, ..Call::default() })
    }

    fn begin_call(&mut self, function: u32, call: Call) -> Result<Next> {
        let (definition, site) = (self.lookup(function, Kind::Function)?, self.inst);
        self.require(!definition.marks.contains(Marks::ACTIVE), "a function calls itself")?;
        self.ids[function].marks |= Marks::ACTIVE;
        self.calls_made += 1;
        self.limit(self.calls_made, MAX_CALLS, "too many calls to inline")?;
        self.seek(definition.data)?;
        self.check_control(Opcode::Function)?;
        let (serial, construct, result_type) =
            (self.calls_made, self.constructs.len(), self.definition(self.word(0)).ty);
        self.calls.push(Call { serial, function, construct, result_type, ..call });
        self.open(Construct { role: Role::Function, ..Construct::default() })?;
        for index in 3.. {
            self.seek(self.skip_debug_instructions(self.inst.end)?)?;
            let argument = self.module.operand(&site, index).filter(|_| call.caller.is_some());
            let is_parameter = self.inst.is(Opcode::FunctionParameter);
            self.require(argument.is_some() == is_parameter, "a call has the wrong number of arguments")?;
            let Some(argument) = argument else { break };
            self.define_parameter(self.usable(argument)?)?;
        }
        self.require(self.inst.is(Opcode::Label), "a function has no body")?;
        self.target(0).map(Next::Arrive)
    }

    /// A parameter may be coherent though its argument is not.
    #[inline(never)]
    fn define_parameter(&mut self, argument: Definition) -> Result {
        // A chosen reference is coherent if anything is.
        let is_chosen = argument.kind == Kind::Value && self.types[argument.ty].holds_references;
        if !self.definition(self.word(1)).marks.contains(Marks::COHERENT) || is_chosen {
            return self.define_alias(self.word(1), argument);
        }
        if argument.kind != Kind::Pointer {
            return Err(self.cx.unsupported("Coherent or Volatile on a parameter that does not point to a variable"));
        }
        let mut pointer = self.pointers[argument.data];
        pointer.qualifiers |= Qualifiers::COHERENT | Qualifiers::VOLATILE;
        self.define_pointer(&pointer)
    }

    /// The definition of `id`, which is a value, a pointer or an image.
    pub(super) fn usable(&self, id: u32) -> Result<Definition> {
        let definition = self.definition(id);
        let is_usable =
            matches!(definition.kind, Kind::Value | Kind::Address | Kind::Pointer | Kind::Handle | Kind::Texel);
        if is_usable { Ok(definition) } else { Err(self.wrong_id(id)) }
    }

    pub(super) fn define_alias(&mut self, id: u32, of: Definition) -> Result {
        self.define(id, of.kind, of.ty, of.data)
    }

    /// The region that an early return leaves. It must begin before any control flow that could hold one; code without
    /// control flow never gets it.
    pub(super) fn prepare_for_returns(&mut self) -> Result<Label> {
        let Call { construct, result_type, .. } = *self.calls.top();
        if let Some(label) = self.constructs[construct].label {
            return Ok(label);
        }
        // Each return stores under a condition, so the result of the previous round's call would seem to live on.
        if self.constructs[construct].is_in_loop && self.types.get(result_type).is_some_and(|ty| ty.is_plain) {
            self.calls.top().result_variables = VariableId(self.private_variable(result_type, 0)?.object);
            let (result, zero) = (self.result_pointer(), self.zeros(result_type)?);
            self.store(&result, zero)?;
        }
        Ok(*self.constructs[construct].label.insert(self.flow.begin_block(self.b)))
    }

    #[inline(never)]
    pub(super) fn return_from_call(&mut self) -> Result<Next> {
        let Call { construct, result_variables, result_type, has_stored_result, .. } = *self.calls.top();
        let is_last = self.constructs.len() == construct + 1;
        if self.inst.is(Opcode::ReturnValue) && is_last && !has_stored_result {
            self.calls.top().result = self.usable(self.word(0))?;
        } else if self.inst.is(Opcode::ReturnValue) {
            self.require(result_type.is_some(), "a function has no result type")?;
            if result_variables.is_none() {
                self.calls.top().result_variables = VariableId(self.private_variable(result_type, 0)?.object);
            }
            self.calls.top().has_stored_result = true;
            let (result, value) = (self.result_pointer(), self.any_value(0)?);
            self.store(&result, value)?;
        }
        if self.enclosing().role != Role::Function {
            let label = self.prepare_for_returns()?;
            self.flow.leave(self.b, label);
        }
        Ok(Next::EndArm)
    }

    fn result_pointer(&mut self) -> Pointer {
        let call = self.calls.top();
        Pointer { object: call.result_variables.0, ..Pointer::new(Storage::Variable, call.result_type) }
    }

    #[inline(never)]
    pub(super) fn end_call(&mut self) -> Result<Next> {
        if self.constructs.pop().is_some_and(|function| function.label.is_some()) {
            self.flow.end(self.b);
        }
        let (call, result) = (*self.calls.top(), self.result_pointer());
        self.calls.pop();
        self.ids[call.function].marks -= Marks::ACTIVE;
        if call.caller.is_none() {
            return Ok(Next::Finish);
        }
        self.block = call.caller;
        self.seek(call.site)?;
        if call.result.kind != Kind::Undefined {
            self.define_alias(self.word(1), call.result)?;
        } else if call.result_variables.is_some() {
            let value = self.load(&result)?;
            self.define_result(value.range())?;
        } else if self.types[self.type_operand(0)?].shape != Shape::Nothing {
            // It never returns, but killed lanes carry on.
            self.zero_value()?;
        }
        Ok(Next::Resume(self.inst.end))
    }
}
