//! Sends each instruction of a block to its translation.

use super::arithmetic::is_between;
use super::control::Next;
use super::ids::{Domain, Kind, Marks};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Inst, Op, Type};

impl Translator<'_, '_, '_> {
    /// Translates from position `at` to the end of the block, or to a call.
    #[inline(never)]
    pub(super) fn run_block(&mut self, at: u32) -> Result<Next> {
        use Opcode::*;
        self.seek(at)?;
        self.products.clear();
        loop {
            self.b.note_origin();
            match self.opcode() {
                Load => self.load_instruction()?,
                Store => self.store_instruction()?,
                AccessChain | InBoundsAccessChain => self.access_chain()?,
                PtrAccessChain | InBoundsPtrAccessChain => self.stepping_chain()?,
                Variable => self.function_variable()?,
                FunctionCall => return self.call(),
                opcode @ (LoopMerge | SelectionMerge | Branch | BranchConditional | Switch | Return | ReturnValue
                | Kill | TerminateInvocation | Unreachable) => return self.end_block(opcode),
                opcode => {
                    let marks = self.optional_word(1).map(|id| self.definition(id).marks).unwrap_or_default();
                    self.b.exact = self.entry.exact || marks.contains(Marks::EXACT);
                    self.instruction(opcode)?;
                }
            }
            self.advance()?;
        }
    }

    #[inline]
    fn instruction(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        match opcode {
            ExtInst | ExtInstWithForwardRefsKHR => match self.definition(self.word(2)).kind {
                Kind::GlslInstructions => self.glsl_instruction(),
                Kind::IgnoredInstructions => Ok(()),
                Kind::UnknownInstructions => Err(self.cx.unsupported("an extended instruction set")),
                _ => Err(self.wrong_id(self.word(2))),
            },
            Line | NoLine | AssumeTrueKHR => Ok(()),
            Nop if self.inst.is(Nop) => Ok(()),
            Undef => self.zero_value(),
            CopyMemory => self.copy_memory(),
            ArrayLength => self.array_length(),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(opcode),

            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => {
                self.require(
                    self.operand_type(2, Domain::Floats)? != Type::Double,
                    "a 64-bit float has no derivative",
                )?;
                if self.has_derivatives()? { self.componentwise(opcode) } else { self.zero_value() }
            }
            DemoteToHelperInvocation => {
                self.require_fragment_stage()?;
                let always = self.b.boolean(true);
                self.b.emit(Inst::new(Op::Demote, [always]));
                Ok(())
            }
            IsHelperInvocationEXT => {
                self.require_fragment_stage()?;
                let is_helper = self.b.emit(Inst::new(Op::IsHelper, []));
                self.define_scalars(&[is_helper])
            }

            SampledImage => self.combine_image_and_sampler(),
            Image => self.define_alias(self.word(1), self.usable(self.word(2))?),
            ImageTexelPointer => self.define(self.word(1), Kind::Texel, Default::default(), self.inst.at),
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageFetch
            | ImageGather
            | ImageDrefGather
            | ImageRead
            | ImageSparseSampleImplicitLod
            | ImageSparseSampleExplicitLod
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageSparseFetch
            | ImageSparseGather
            | ImageSparseDrefGather
            | ImageSparseRead => self.read_image(opcode),
            ImageWrite => self.write_image(),
            ImageQuerySizeLod | ImageQuerySize | ImageQueryLod | ImageQueryLevels | ImageQuerySamples => {
                self.query_image(opcode)
            }

            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(opcode),
            ControlBarrier | MemoryBarrier => self.barrier(opcode),
            EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => self.emitting_instruction(opcode),
            ReadClockKHR => self.read_clock(),

            _ if is_between(opcode, GroupNonUniformElect, GroupNonUniformQuadSwap) => self.subgroup_instruction(opcode),
            GroupNonUniformRotateKHR => self.subgroup_instruction(opcode),
            SubgroupReadInvocationKHR => self.move_between_lanes(opcode, 2),
            SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR | SubgroupFirstInvocationKHR | SubgroupBallotKHR => {
                self.vote(opcode, 2)
            }

            Phi | Label | Function | FunctionEnd | FunctionParameter => Err(self.misplaced_instruction()),
            _ => self.pure_instruction(opcode),
        }
    }

    /// The instructions whose result follows from their operands alone.
    #[inline]
    pub(super) fn pure_instruction(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        match opcode {
            CompositeConstruct => self.construct(),
            CompositeExtract => self.extract(),
            CompositeInsert => self.insert(),
            VectorShuffle => self.shuffle(),
            VectorExtractDynamic | VectorInsertDynamic => self.dynamic_component(opcode),
            Select => self.select(),
            CopyObject | ExpectKHR => self.define_alias(self.result_id(), self.usable(self.word(2))?),
            CopyLogical => self.define_result(self.operand(2)?.range()),
            Bitcast => self.bitcast(),
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert | ConvertUToPtr
            | ConvertPtrToU => self.conversion(opcode),
            Dot | Any | All => self.reduce(opcode),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(opcode),
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.extended_arithmetic(opcode),
            Transpose | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct => self.matrix_instruction(opcode),
            _ => self.componentwise(opcode),
        }
    }
}
