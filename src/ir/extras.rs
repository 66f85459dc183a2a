//! What only some chips can do. A front end asks through the builder, which refuses the shader by name, and at the place
//! in the source, if the chip cannot.

use super::{Builder, DerivativeGroup, Inst, Op, SystemValue, Type, Value};
use crate::api::SupplyKind;
use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Extras: u16 {
        /// [`Op::Clock`] 0.
        const WAVE_CLOCK = 1 << 0;
        /// [`Op::Clock`] 1.
        const DEVICE_CLOCK = 1 << 1;
        /// Derivatives, and samples that take them, in a compute shader with an [`Interface::derivative_group`](super::Interface).
        const COMPUTE_DERIVATIVES = 1 << 2;
        /// [`Interface::post_depth_coverage`](super::Interface).
        const POST_DEPTH_COVERAGE = 1 << 3;
        /// An `Output` to [`slot::STENCIL`](crate::api::slot::STENCIL).
        const STENCIL_EXPORT = 1 << 4;
        /// [`Interface::is_size_supplied`](super::Interface).
        const SUPPLIED_GROUP_SIZE = 1 << 5;
        /// [`Stage::Geometry`](crate::api::Stage).
        const GEOMETRY = 1 << 6;
        /// [`Interface::captured`](super::Interface).
        const FEEDBACK = 1 << 7;
        /// An `EmitVertex` or a feedback buffer of another stream than 0.
        const VERTEX_STREAMS = 1 << 8;
    }
}

bitflags! {
    /// How all float arithmetic of a width must behave. Without these, results round to nearest even, and whether a
    /// denormal is flushed is the chip's choice. To have them flushed for certain, a front end flushes by a select.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FloatModes: u8 {
        const KEEPS_HALF_DENORMALS = 1 << 0;
        const KEEPS_WORD_DENORMALS = 1 << 1;
        const KEEPS_DOUBLE_DENORMALS = 1 << 2;
        /// Results of that width round toward zero: of sums, products and conversions, `FToHalfBits` too.
        const TRUNCATES_HALVES = 1 << 3;
        const TRUNCATES_WORDS = 1 << 4;
        const TRUNCATES_DOUBLES = 1 << 5;
    }
}

impl FloatModes {
    pub const KEEPS_DENORMALS: Self =
        Self::KEEPS_HALF_DENORMALS.union(Self::KEEPS_WORD_DENORMALS).union(Self::KEEPS_DOUBLE_DENORMALS);

    /// Whether they ask for nothing but what folding does anyway.
    pub fn suit_folding(self) -> bool {
        Self::KEEPS_HALF_DENORMALS.union(Self::KEEPS_DOUBLE_DENORMALS).contains(self)
    }

    pub fn truncates(self, ty: Type) -> bool {
        self.contains(match ty {
            Type::Half | Type::HalfPair => Self::TRUNCATES_HALVES,
            Type::Double => Self::TRUNCATES_DOUBLES,
            _ => Self::TRUNCATES_WORDS,
        })
    }
}

impl Builder<'_, '_> {
    /// `extra` is one flag.
    pub fn require(&self, extra: Extras) {
        if !self.capabilities.extras.contains(extra) {
            self.cx.unsupported(match extra {
                Extras::WAVE_CLOCK => "the chip has no shader clock",
                Extras::DEVICE_CLOCK => "the chip has no device clock that a shader can read",
                Extras::COMPUTE_DERIVATIVES => "the chip has no derivatives in compute shaders",
                Extras::POST_DEPTH_COVERAGE => "the chip has no post-depth coverage",
                Extras::STENCIL_EXPORT => "the chip has no stencil export",
                Extras::GEOMETRY => "the back end of this chip has no geometry shaders",
                Extras::FEEDBACK if cfg!(feature = "feedback") => "the back end of this chip has no transform feedback",
                Extras::VERTEX_STREAMS if cfg!(feature = "feedback") => "the chip has no vertex streams",
                _ => "the chip has no workgroup size that is given at launch",
            });
        }
    }

    /// The builder calls this itself for each float operation on 64 bits. Moving their bits needs nothing.
    pub fn require_float64(&self) {
        if !self.capabilities.widths.has(Op::FAdd, Type::Double) {
            self.cx.unsupported("the chip has no 64-bit floats");
        } else if !cfg!(feature = "float64") {
            self.cx.unsupported("64-bit floats, in a build without them");
        }
    }

    /// Adds to the shader's modes, before any arithmetic is built.
    pub fn require_float_modes(&mut self, modes: FloatModes) {
        let lacking = modes - self.capabilities.float_modes;
        if lacking.intersects(FloatModes::KEEPS_DENORMALS) {
            self.cx.unsupported("the chip cannot preserve denormals at this width");
        } else if !lacking.is_empty() {
            self.cx.unsupported("the chip cannot round toward zero at this width");
        }
        self.interface.float_modes |= modes;
    }

    /// 64 bits that count up: the wave's own clock, or with `of_device` one that all waves share.
    pub fn clock(&mut self, of_device: bool) -> Value {
        self.require(if of_device { Extras::DEVICE_CLOCK } else { Extras::WAVE_CLOCK });
        self.emit(Inst::new(Op::Clock, []).with_index(of_device.into()).with_type(Type::Double))
    }

    /// Leaves the workgroup's size to the launch.
    pub fn supply_workgroup_size(&mut self) {
        self.require(Extras::SUPPLIED_GROUP_SIZE);
        self.interface.is_size_supplied = true;
        self.interface.workgroup_size = [crate::api::MAX_SUPPLIED_GROUP_LANES, 1, 1];
    }

    /// A constant, or the supply.
    pub fn workgroup_size(&mut self, axis: u32) -> Value {
        if self.interface.is_size_supplied {
            return self.supplied(SupplyKind::GroupSize, axis);
        }
        self.word(self.interface.axis_length(axis))
    }

    /// A lane's place in its workgroup, as the source sees it. For [`DerivativeGroup::Quads`], the places of each two
    /// rows are dealt out so that four lanes in a row make a square.
    pub fn local_id(&mut self, axis: u32) -> Value {
        if self.interface.derivative_group != DerivativeGroup::Quads || axis > 1 {
            return self.system(SystemValue::LocalId, axis);
        }
        let [x, y] = [0, 1].map(|axis| self.system(SystemValue::LocalId, axis));
        let row = self.with_word(Op::And, y, 1);
        let before = self.with_word(Op::IMul, row, self.interface.axis_length(0));
        let place = self.iadd(before, x);
        let halved = self.with_word(Op::UShr, place, 1);
        let (pairs, last_bit) = if axis == 0 { (halved, place) } else { (y, halved) };
        let (pairs, last_bit) = (self.with_word(Op::And, pairs, !1), self.with_word(Op::And, last_bit, 1));
        self.or(pairs, last_bit)
    }
}
