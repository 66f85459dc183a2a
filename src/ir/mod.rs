//! The intermediate representation: typed, scalar SSA in one flat stream.
//!
//! Every instruction has the same size, and its position in the stream names its value. Control flow is structured,
//! and is marked in the stream:
//!
//! ```text
//! If c; ...; Else; ...; EndIf; Phi*
//! Loop; LoopPhi*; ...; BreakIf c; ...; BreakIf d; ...; EndLoop; ExitPhi*
//! ```
//!
//! `BreakIf` is the only jump, and it stands directly in its loop, never inside an `If`. So no code is unreachable,
//! every lane that enters an `If` reaches its `EndIf`, and dominance is just scope: a value is visible from its
//! definition to the end of its arm or loop, and leaves only through a phi. Constants alone are visible ever after.
//! [`Flow`] turns the jumps of a source language into this form.
//!
//! A front end may be *loose*: it keeps variables where phis belong, and may use a value after its scope has ended.
//! Promotion repairs both, and every later pass keeps the strict form.

mod aliasing;
mod atomics;
mod builder;
mod capabilities;
mod chain;
mod dots;
pub mod eval;
mod extras;
mod feedback;
mod flow;
pub mod format;
mod geometry;
mod image;
mod inst;
mod interface;
mod known;
mod lanes;
mod math;
mod numbering;
mod op;
mod payload;
mod program;
mod rules;
mod tessellator;
#[cfg(feature = "std")]
pub mod text;
mod types;
#[cfg(feature = "std")]
mod verify;

pub use atomics::{AtomicOp, AtomicSet, Atomics};
pub use builder::Builder;
#[cfg(feature = "std")]
pub use builder::{MAX_INSTRUCTIONS, MAX_LISTED_OPERANDS};
pub use capabilities::{Addresses, ArrayCosts, BufferChecks, Capabilities, Modes, VectorIndexing, Widths};
pub use chain::{Chain, FirstProgram};
pub use dots::DotSigns;
pub use extras::{Extras, FloatModes};
pub use feedback::{Captured, CapturedWord};
pub use flow::{Flow, Label};
pub use geometry::{EmittedWord, Geometry, MergedGeometry};
pub use image::{Dim, ImageForm, ImageOperands, TexelFormat, TexelKind};
pub use inst::{Flags, Inst, Value};
#[cfg(feature = "std")]
pub use interface::Tessellation;
pub use interface::{
    DepthLayout, DerivativeGroup, Interface, ResourceDecl, ResourceId, Spacing, TessDomain, Variable, VariableId,
};
pub use known::Known;
pub use lanes::{LanePattern, Reduction};
pub use math::long_reciprocal;
pub use op::{Op, OpSet, Payload, Traits};
pub(crate) use op::{
    arithmetic_ops, conversion_ops, derivative_ops, dot_ops, float_ops, geometry_ops, image_ops, integer_ops,
    interface_ops, lane_ops, logic_ops, marker_ops, memory_ops, other_ops, phi_ops, value_ops, wave_ops, width_ops,
    word_ops,
};
pub use payload::{AtomicOperands, Fence, Interpolation, IoAddress, Sampling, SystemValue, VectorLayout};
pub use program::Program;
pub use tessellator::{MergedControl, Preloaded, Tessellator};
pub use types::Type;
#[cfg(feature = "std")]
pub use verify::{Form, verify};
