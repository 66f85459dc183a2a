//! The subgroup operations that move or combine values: their payloads, and how a front end builds them.
//!
//! A subgroup is a wave. Each entry point takes a value of any type, booleans too, and refuses the shader by name if the
//! chip or the build cannot do it. The lanes pass later lowers what the chip has no instruction for.

use super::format::{DOUBLE_INFINITY, DOUBLE_ONE, EXPONENT, HALF_INFINITY, HALF_ONE};
use super::{Builder, Inst, Op, Type, Value};

/// Which lane each lane reads, where the source says so with constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LanePattern {
    /// The lane whose number differs in these bits.
    Xor(u8),
    /// The lane `by` further on, going round within each run of `cluster` lanes, which is a power of two above `by`.
    Rotate { by: u8, cluster: u8 },
    /// This lane of the quad, from 0 to 3.
    QuadBroadcast(u8),
    /// Across the quad: 1 is horizontal, 2 vertical and 3 diagonal.
    QuadSwap(u8),
}

impl LanePattern {
    /// The lane that `lane` reads.
    pub fn source(self, lane: u32) -> u32 {
        match self {
            Self::Xor(bits) | Self::QuadSwap(bits) => lane ^ u32::from(bits),
            Self::Rotate { by, cluster } => {
                let within = u32::from(cluster).wrapping_sub(1);
                lane & !within | lane.wrapping_add(by.into()) & within
            }
            Self::QuadBroadcast(which) => lane & !3 | u32::from(which),
        }
    }

    pub(super) fn pack(self) -> u32 {
        u32::from_le_bytes(match self {
            Self::Xor(bits) => [0, bits, 0, 0],
            Self::Rotate { by, cluster } => [1, by, cluster, 0],
            Self::QuadBroadcast(which) => [2, which, 0, 0],
            Self::QuadSwap(bits) => [3, bits, 0, 0],
        })
    }

    pub(super) fn unpack(bits: u32) -> Self {
        match bits.to_le_bytes() {
            [0, bits, ..] => Self::Xor(bits),
            [1, by, cluster, _] => Self::Rotate { by, cluster },
            [2, which, ..] => Self::QuadBroadcast(which),
            [_, bits, ..] => Self::QuadSwap(bits),
        }
    }
}

/// How the lanes' values are combined, in an order that is the chip's to choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// One of [`Reduction::OPS`].
    pub op: Op,
    /// Each run of so many lanes is combined apart: a power of two from 2 to the wave's size. A scan has the wave's size.
    pub cluster: u32,
}

impl Reduction {
    pub const OPS: [Op; 13] = {
        use Op::*;
        [IAdd, IMul, IMin, IMax, UMin, UMax, And, Or, Xor, FAdd, FMul, FMin, FMax]
    };

    /// What an exclusive scan gives in the first active lane. For a sum of floats it is +0.
    pub fn identity(self, ty: Type) -> u64 {
        let sign = 1 << (ty.bits() - 1);
        let (one, infinity) = match ty {
            Type::Half => (HALF_ONE.into(), HALF_INFINITY.into()),
            Type::Double => (DOUBLE_ONE, DOUBLE_INFINITY),
            _ => (1f32.to_bits().into(), EXPONENT.into()),
        };
        match self.op {
            Op::IMul => 1,
            Op::IMin => sign - 1,
            Op::IMax => sign,
            Op::UMin | Op::And => ty.mask(),
            Op::FMul => one,
            Op::FMin => infinity,
            Op::FMax => infinity | sign,
            _ => 0,
        }
    }

    pub(super) fn pack(self) -> u32 {
        self.op as u32 | self.cluster << 8
    }

    pub(super) fn unpack(bits: u32) -> Self {
        Self { op: Op::ALL.get(usize::from(bits as u8)).copied().unwrap_or_default(), cluster: bits >> 8 }
    }
}

impl Builder<'_, '_> {
    /// `value` in the lane that each lane names. See [`Op::Shuffle`].
    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        self.across_lanes(Inst::new(Op::Shuffle, [value, lane]))
    }

    /// `value` in a lane that all lanes name alike. See [`Op::ReadLane`].
    pub fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        self.across_lanes(Inst::new(Op::ReadLane, [value, lane]))
    }

    /// `value` in the lane that `pattern` names. Its numbers are cut to the wave, the cluster or the quad.
    pub fn swizzle(&mut self, value: Value, pattern: LanePattern) -> Value {
        use LanePattern::*;
        let (op, pattern) = match pattern {
            Xor(bits) => (Op::Swizzle, Xor(bits & self.capabilities.wave_size.wrapping_sub(1) as u8)),
            Rotate { by, cluster } => {
                let cluster = self.cluster(cluster.into()) as u8;
                (Op::Swizzle, Rotate { by: by & cluster.wrapping_sub(1), cluster })
            }
            QuadBroadcast(which) => (Op::QuadSwizzle, QuadBroadcast(which & 3)),
            QuadSwap(bits) => (Op::QuadSwizzle, QuadSwap(bits & 3)),
        };
        if matches!(pattern, Xor(0) | Rotate { by: 0, .. } | QuadSwap(0)) {
            return value;
        }
        self.across_lanes(Inst::new(op, [value]).with_lane_pattern(pattern))
    }

    /// `value` combined by `op` over the active lanes of each cluster. A `cluster` of zero is the whole wave.
    pub fn reduce(&mut self, op: Op, value: Value, cluster: u32) -> Value {
        match self.cluster(cluster) {
            1 => value,
            cluster => self.across_lanes(Inst::new(Op::Reduce, [value]).with_reduction(Reduction { op, cluster })),
        }
    }

    /// `value` combined by `op` over the active lanes below this one, and this one too if `is_inclusive`.
    pub fn scan(&mut self, op: Op, value: Value, is_inclusive: bool) -> Value {
        let scan = Inst::new(if is_inclusive { Op::InclusiveScan } else { Op::ExclusiveScan }, [value]);
        self.across_lanes(scan.with_reduction(Reduction { op, cluster: self.capabilities.wave_size }))
    }

    /// The lanes of a subgroup, for a shader that must know them.
    pub fn wave_size(&self) -> u32 {
        if self.capabilities.wave_size == 0 {
            self.cx.unsupported("the subgroup size, which this chip's register allocation decides");
        }
        self.capabilities.wave_size
    }

    /// The nearest size at or below `lanes` that a cluster can have.
    fn cluster(&self, lanes: u32) -> u32 {
        let wave = self.capabilities.wave_size;
        lanes.checked_ilog2().map_or(wave, |log| wave.min(1 << log))
    }

    #[inline(never)]
    fn across_lanes(&mut self, inst: Inst) -> Value {
        let inst = inst.with_type(self.program[inst.args[0]].ty());
        if !cfg!(feature = "subgroups") {
            self.cx.unsupported("subgroup shuffles and arithmetic, in a build without them");
        } else if !self.capabilities.can_lower(inst.op) {
            self.cx.unsupported("the chip has no subgroup shuffles or arithmetic");
        } else if inst.combines_floats() && inst.ty() == Type::Double {
            self.require_float64();
        }
        self.emit(inst)
    }
}
