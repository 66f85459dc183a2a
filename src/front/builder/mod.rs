//! The front end for a record of [builder](crate::api::builder) calls.
//!
//! It trusts a record no more than the other front ends trust their sources. One pass takes the calls in order, checks
//! each operand against the `Definition` that an earlier call left, and writes the IR.

mod arithmetic;
mod control;
mod conversions;
mod images;
mod interface;
mod lanes;
mod memory;

use crate::api::builder::CALL_BYTES;
use crate::api::builder::record::{Call, Kind};
use crate::api::{Source, Stage, State};
use crate::arena::{Boxed, Context, ErrorCode, Fixed, Position, Result, Subject, Vec};
use crate::ir::{Builder, Flow, Type, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Class {
    /// What a call leaves that gives no value, and an arm that has ended.
    #[default]
    Nothing,
    OpenArm,
    Values,
    Variable,
    Shared,
    Uniform,
    Buffer,
    Pointer,
    Texture,
    StorageImage,
    Sampler,
}

/// What a call gave.
#[derive(Clone, Copy, Default)]
struct Definition {
    class: Class,
    ty: Type,
    /// A variable or a resource.
    object: u16,
    /// The components of a value, or of a place's elements.
    width: u32,
    /// A place's elements.
    length: u32,
    /// Where shared memory starts, or an image's packed form.
    detail: u32,
    /// The call that began the arm in which it was made.
    arm: u32,
    /// The components, or a pointer's two words.
    values: Fixed<Value, 4>,
}

impl Definition {
    /// One component, which a scalar gives at any index.
    fn at(&self, component: u32) -> Value {
        self.values[component.min(self.width.wrapping_sub(1))]
    }
}

struct Translator<'a, 'i, 't> {
    cx: &'a Context<'a>,
    b: &'t mut Builder<'a, 'i>,
    state: &'t State,
    /// The call being translated, and what it gives.
    call: Call,
    result: Definition,
    /// By call.
    definitions: Vec<'a, Definition>,
    flow: Flow<'a>,
    nesting: control::Nesting<'a>,
    slots: Vec<'a, interface::Slot>,
    workgroup_is_fixed: bool,
}

#[inline(never)]
pub fn translate(b: &mut Builder, source: &Source, state: &State) -> Result {
    let (cx, calls) = (b.cx, source.bytes.as_chunks().0);
    b.interface.stage = read_heading(cx, source)?;
    cx.spend(calls.len() as u32)?;
    let kinds = calls.iter().skip(1).filter_map(|call| Call::read(call).kind());
    let used = kinds.fold(0, |used, kind| used | 1u64 << kind as u32);
    let uses = |kind: Kind| used >> kind as u32 & 1 != 0;
    let translator = &mut *Boxed::new(cx, || Translator {
        cx,
        flow: Flow::new(cx),
        b,
        state,
        call: Call::default(),
        result: Definition::default(),
        definitions: Vec::with_capacity(cx, calls.len() as u32),
        nesting: control::Nesting::new(cx, uses(Kind::ContinueIf)),
        slots: interface::slots(cx),
        workgroup_is_fixed: false,
    })?;
    translator.begin_shader(uses(Kind::ReturnIf));
    for call in calls.iter().skip(1) {
        cx.set_position(Position { line: translator.definitions.len(), ..Position::default() });
        // The builder charges only for what it appends, and a call may fold to nothing.
        cx.spend(4)?;
        translator.b.note_origin();
        translator.call = Call::read(call);
        translator.translate_call()?;
    }
    translator.end_shader()?;
    cx.set_position(Position::default());
    translator.write_outputs()
}

fn read_heading(cx: &Context, source: &Source) -> Result<Stage> {
    const TOO_SMALL: &str = "the builder's buffer is too small for its calls, or the record is cut short";
    let heading = Call::read(source.bytes.first_chunk().ok_or_else(|| cx.fail(ErrorCode::InvalidRequest, TOO_SMALL))?);
    let (length, needed) = (source.bytes.len() as u32, heading.operands[0].saturating_mul(CALL_BYTES as u32));
    if length < needed {
        return Err(cx.fail_on(ErrorCode::InvalidRequest, TOO_SMALL, Subject::Needed, needed));
    } else if length > needed {
        return Err(cx.invalid("the record goes on after its last call"));
    }
    match Stage::ALL.get(heading.code as usize) {
        None | Some(Stage::Any) => Err(cx.invalid("the builder was begun without a stage")),
        Some(Stage::TessControl | Stage::TessEvaluation) => Err(cx.unsupported("tessellation in the builder")),
        Some(Stage::Geometry) => Err(cx.unsupported("geometry shaders in the builder")),
        Some(&stage) if source.stage == Stage::Any || source.stage == stage => Ok(stage),
        _ => Err(cx.fail(ErrorCode::InvalidRequest, "the record is not of the stage that the request names")),
    }
}

impl Translator<'_, '_, '_> {
    fn translate_call(&mut self) -> Result {
        use Kind::*;
        self.result = Definition { arm: self.nesting.arm(), ..Definition::default() };
        let kind = self.call.kind().ok_or_else(|| self.cx.invalid("an unknown call"))?;
        match kind {
            Word | Boolean | Ratio | Constant => self.constant(kind)?,
            Convert => self.convert()?,
            Ballot => self.ballot()?,
            Elect => self.elect(),
            Shuffle => self.shuffle()?,
            Reduce | Scan => self.combine_lanes(kind)?,
            Arithmetic => self.arithmetic()?,
            Join => self.join()?,
            Slice => self.slice()?,
            Exact => self.b.exact = self.number(0) != 0,
            WorkgroupSize => self.workgroup_size()?,
            System => self.system()?,
            Input => self.input()?,
            Output => self.output()?,
            If | Else | EndIf | Loop | EndLoop => self.structure(kind)?,
            BreakIf | ContinueIf | ReturnIf | DiscardIf => self.jump(kind)?,
            Barrier => self.barrier()?,
            Variable => self.variable()?,
            Array | Shared | UniformBuffer | PushConstants | StorageBuffer | Pointer => self.declare_memory(kind)?,
            Texture | StorageImage | Sampler => self.declare_image(kind)?,
            Load | Store | Atomic | CompareExchange | Size | Sample => match self.operand(0)? {
                image if matches!(image.class, Class::Texture | Class::StorageImage) => self.use_image(kind, &image)?,
                place => self.use_memory(kind, &place)?,
            },
        }
        self.definitions.push(self.result);
        Ok(())
    }

    fn require(&self, holds: bool, cause: &'static str) -> Result {
        if holds { Ok(()) } else { Err(self.cx.invalid(cause)) }
    }

    fn limit(&self, amount: u32, limit: u32, cause: &'static str) -> Result {
        if amount <= limit { Ok(()) } else { Err(self.cx.over_limit(cause, limit)) }
    }

    fn require_stage(&self, stage: Stage) -> Result {
        self.require(self.b.interface.stage == stage, "the call has no place in a shader of this stage")
    }

    fn number(&self, operand: u32) -> u32 {
        Fixed(self.call.operands)[operand]
    }

    fn has(&self, operand: u32) -> bool {
        self.number(operand) != 0
    }

    /// The definition that an operand names, if it may be used here.
    #[inline(never)]
    fn operand(&self, operand: u32) -> Result<Definition> {
        self.require(self.has(operand), "an operand is missing")?;
        let foreign = || self.cx.invalid("a value is not from this record: it is zero, stale or another builder's");
        let definition = *self.definitions.get(self.number(operand)).ok_or_else(foreign)?;
        let is_visible = self.definitions[definition.arm].class == Class::OpenArm;
        self.require(is_visible, "a value is used after its arm or loop has ended; only a variable carries one out")?;
        Ok(definition)
    }

    /// Numbers or booleans.
    #[inline(never)]
    fn values(&self, operand: u32) -> Result<Definition> {
        let definition = self.operand(operand)?;
        self.require(definition.class == Class::Values, "an operand is not numbers or booleans")?;
        Ok(definition)
    }

    fn require_type(&self, given: Type, wanted: Type) -> Result {
        let cause = match given == Type::Bool || wanted == Type::Bool {
            true => "a number is given for a boolean, or a boolean for a number",
            false => "an operand has too many or too few bits; convert it",
        };
        self.require(given == wanted, cause)
    }

    fn words(&self, operand: u32, width: u32) -> Result<Fixed<Value, 4>> {
        self.numbers(operand, Type::Word, width)
    }

    #[inline(never)]
    fn numbers(&self, operand: u32, ty: Type, width: u32) -> Result<Fixed<Value, 4>> {
        let definition = self.values(operand)?;
        self.require_type(definition.ty, ty)?;
        self.require(definition.width == width, "an operand has the wrong number of components")?;
        Ok(definition.values)
    }

    /// `NONE` if the operand is absent.
    fn optional_word(&self, operand: u32) -> Result<Value> {
        Ok(if self.has(operand) { self.words(operand, 1)?[0] } else { Value::NONE })
    }

    /// Makes `value` the next component of what the call gives.
    fn give(&mut self, value: Value) {
        let result = &mut self.result;
        (result.class, result.ty, result.values[result.width]) = (Class::Values, self.b.program[value].ty(), value);
        result.width += 1;
    }
}
