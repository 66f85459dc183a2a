//! Samples, fetches and queries. Their first run of registers holds the coordinates, the reference and the layer, and
//! from its fifth place on the gradients. The second holds the offsets, then the level or the bias.

use super::super::isa::texture::{self, FULL};
use super::super::isa::{self, Form, Type, at};
use super::super::operand::*;
use super::super::stages::has_vertices;
use super::{Selector, Words};
use crate::api::{ResourceKind, Stage, state_flag};
use crate::arena::{Fixed, Result};
use crate::back::machine::{Operand, Traits};
use crate::ir::eval::evaluate;
use crate::ir::{self, Dim, ImageForm, ImageOperands as Place, Op};

type Run = heapless::Vec<Operand, 12>;

const GRADIENTS_AT: usize = 4;
/// `getlod` gives this many steps to a level.
const LOD_STEPS: f32 = 256.0;
// Where the queries put their answers.
const LAYERS: u32 = 3;
const LEVELS: u32 = 2;
const SAMPLES: u32 = 3;

/// No run is longer than its capacity.
fn add(run: &mut Run, operand: Operand) {
    let _ = run.push(operand);
}

/// The chip has no 1D textures: one is bound as 2D, a texel high.
fn axes(form: &ImageForm) -> u32 {
    form.dim.coordinates().max(2)
}

fn dimension_flags(form: &ImageForm) -> u64 {
    (if axes(form) == 3 { texture::THREE_D } else { 0 }) | if form.arrayed { texture::ARRAY } else { 0 }
}

impl Selector<'_, '_> {
    /// Returns the place of its results among the words.
    #[inline(never)]
    pub(super) fn image(&mut self, inst: &ir::Inst) -> Result<Operand> {
        if self.survey.prefetches.contains(&self.walk.at) {
            return Ok(self.values[self.walk.at]);
        }
        let (form, mask) = (inst.image_form(), u32::from(self.survey.results[self.walk.at]));
        if mask >> ImageForm::RESIDENCY != 0 {
            return Err(self.cx.unsupported("the chip has no sparse images"));
        } else if form.multisampled {
            self.require(4, "the chip has no multisampled textures")?;
        } else if form.dim == Dim::Cube && form.arrayed {
            self.require(4, "the chip has no cube arrays")?;
        }
        let kind = self.shader.interface.resources[inst.resource()].kind;
        let words = match inst.op {
            Op::QueryLevels | Op::QuerySamples if !matches!(kind, ResourceKind::Texture) => Fixed([ONE; 4]),
            _ if matches!(kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer) => {
                self.storage_image(inst, &form, mask)?
            }
            Op::QuerySize | Op::QueryLevels | Op::QuerySamples => self.query(inst, &form, mask),
            Op::Fetch => self.fetch_texel(inst, &form, mask),
            Op::Sample if self.listed(inst, Place::MIN_LOD).is_some() => {
                let level = self.clamped_level(inst, &form)?;
                self.sample(inst, &form, mask, level)?
            }
            Op::Sample | Op::Gather | Op::QueryLod => self.sample(inst, &form, mask, Operand::NONE)?,
            _ => return Err(self.unselectable()),
        };
        Ok(Operand::constant(self.words.push(words)))
    }

    fn part(&self, inst: &ir::Inst, place: u32) -> Operand {
        self.operand(self.listed(inst, place))
    }

    /// Adds one operand for each axis from `place` on, and `filler` for those that are absent.
    fn add_axes(&self, run: &mut Run, inst: &ir::Inst, form: &ImageForm, place: u32, filler: Operand) {
        for operand in (place..place + axes(form)).map(|place| self.part(inst, place)) {
            add(run, if operand.is_none() { filler } else { operand });
        }
    }

    /// Issues an instruction whose runs are in the list.
    pub(super) fn issue_texture(&mut self, inst: &ir::Inst, form: Form, bits: u64, mask: u32) -> Words {
        let bits = bits | self.texture_descriptors(inst);
        let mask = mask.max(1);
        self.issue(form, bits | at(mask, texture::MASK), Traits::PURE, mask)
    }

    /// An a4xx swizzles what it has gathered, as if that were one texel, and gathers integers wrongly. Mesa mends both
    /// from the texture that is bound, which a request does not describe.
    fn check_gather(&self, form: &ImageForm) -> Result {
        let lack = match self.chip.generation {
            3 => "the chip has no gathers",
            4 if form.integer => "the chip cannot gather from an integer texture",
            4 if !self.state.has(state_flag::UNSWIZZLED_GATHERS) => {
                "the chip gathers only if the request promises textures without a swizzle (UNSWIZZLED_GATHERS)"
            }
            _ => return Ok(()),
        };
        Err(self.cx.unsupported(lack))
    }

    /// From a4xx on the hardware truncates a layer, where the source languages round it.
    fn rounded_layer(&mut self, layer: Operand) -> Operand {
        let half = float(0.5);
        match layer.bits() {
            _ if self.chip.generation == 3 => layer,
            Some(bits) => Operand::constant(evaluate(Op::FAdd, ir::Type::Word, [bits, half.value, 0])),
            None => self.compute(isa::ADD_F, [layer, half]),
        }
    }

    /// A sample takes no lower limit for its level, so the level is asked for, and then given.
    #[inline(never)]
    fn clamped_level(&mut self, inst: &ir::Inst, form: &ImageForm) -> Result<Operand> {
        if self.chip.generation == 3 || self.stage() != Stage::Fragment || self.listed(inst, Place::DDX).is_some() {
            return Err(self.cx.unsupported("the chip cannot clamp the level of this sample"));
        }
        let (mut coordinates, flags) = (Run::new(), dimension_flags(&ImageForm { arrayed: false, ..*form }));
        self.add_axes(&mut coordinates, inst, form, Place::COORDINATE, float(0.5));
        self.add_vector(&coordinates, Field::Bit1);
        let steps =
            self.issue_texture(inst, Form::Remote, texture::GETLOD | FULL | flags | texture::result(Type::S32), 0b10)
                [1];
        let (steps, bias) = (self.convert(Type::S32, Type::F32, steps), self.part(inst, Place::BIAS));
        let level = self
            .multiply_add(ir::Type::Word, [steps, float(1.0 / LOD_STEPS), if bias.is_none() { ZERO } else { bias }]);
        Ok(self.compute(isa::MAX_F, [level, self.part(inst, Place::MIN_LOD)]))
    }

    #[inline(never)]
    fn sample(&mut self, inst: &ir::Inst, form: &ImageForm, mask: u32, clamped_level: Operand) -> Result<Words> {
        let (issue, bits) = self.add_sample_operands(inst, form, clamped_level)?;
        let mut words = self.issue_texture(inst, issue, bits, mask);
        for index in (0..2).filter(|index| inst.op == Op::QueryLod && mask >> index & 1 != 0) {
            let steps = self.convert(Type::S32, Type::F32, words[index]);
            words[index] = self.compute(isa::MUL_F, [steps, float(1.0 / LOD_STEPS)]);
        }
        Ok(words)
    }

    /// Returns the instruction that takes them. Out of line, so that its runs are off the stack when descriptors are computed.
    #[inline(never)]
    fn add_sample_operands(
        &mut self,
        inst: &ir::Inst,
        form: &ImageForm,
        clamped_level: Operand,
    ) -> Result<(Form, u64)> {
        let (mut first, mut second) = (Run::new(), Run::new());
        let [lod, bias, reference, ddx] =
            [Place::LOD, Place::BIAS, Place::REFERENCE, Place::DDX].map(|place| self.part(inst, place));
        let (is_vertex, is_query) = (has_vertices(self.stage()), inst.op == Op::QueryLod);
        let (op, level) = match inst.op {
            Op::QueryLod => {
                self.require(4, "the chip cannot tell a sample's level").map(|()| (texture::GETLOD, Operand::NONE))?
            }
            Op::Gather => {
                self.check_gather(form)?;
                (Fixed(texture::GATHER4)[form.gather_component], Operand::NONE)
            }
            _ if !clamped_level.is_none() => (texture::SAML, clamped_level),
            _ if !ddx.is_none() => {
                (if is_vertex && self.chip.is_a6xx() { texture::SAMGP0 } else { texture::SAMGQ }, Operand::NONE)
            }
            _ if !lod.is_none() => (texture::SAML, lod),
            _ if self.stage() != Stage::Fragment => (texture::SAML, if bias.is_none() { ZERO } else { bias }),
            _ if !bias.is_none() => (texture::SAMB, bias),
            _ => (texture::SAM, Operand::NONE),
        };
        let mut bits = op | FULL | dimension_flags(&ImageForm { arrayed: form.arrayed && !is_query, ..*form });
        bits |= texture::result(if is_query { Type::S32 } else { self.texel_type(inst) });
        self.add_axes(&mut first, inst, form, Place::COORDINATE, float(0.5));
        if !reference.is_none() && !is_query {
            add(&mut first, reference);
            bits |= texture::SHADOW;
        }
        if bits & texture::ARRAY != 0 {
            add(&mut first, self.rounded_layer(self.part(inst, Place::LAYER)));
        }
        if !ddx.is_none() {
            (first.len()..GRADIENTS_AT).for_each(|_| add(&mut first, ZERO));
            [Place::DDX, Place::DDY].into_iter().for_each(|place| self.add_axes(&mut first, inst, form, place, ZERO));
        }
        if self.listed(inst, Place::OFFSET).is_some() {
            self.add_axes(&mut second, inst, form, Place::OFFSET, ZERO);
            bits |= texture::OFFSETS;
        }
        if !level.is_none() {
            add(&mut second, level);
        }
        self.add_vector(&first, Field::Bit1);
        self.add_vector(&second, Field::Bit9);
        Ok((if op == texture::SAMGP0 { Form::SplitGradients } else { Form::Remote }, bits))
    }

    #[inline(never)]
    fn fetch_texel(&mut self, inst: &ir::Inst, form: &ImageForm, mask: u32) -> Words {
        let (mut first, lod) = (Run::new(), self.part(inst, Place::LOD));
        let lod = if lod.is_none() { ZERO } else { lod };
        let op = match lod {
            _ if form.multisampled => texture::ISAMM,
            ZERO if self.chip.generation >= 5 => texture::ISAM,
            _ => texture::ISAML,
        };
        self.add_axes(&mut first, inst, form, Place::COORDINATE, ZERO);
        // An a3xx wants the coordinates of level 0.
        if self.chip.generation == 3 && lod != ZERO {
            first
                .iter_mut()
                .filter(|place| **place != ZERO)
                .for_each(|place| *place = self.compute(isa::SHL_B, [*place, lod]));
        }
        for (place, _) in
            [(Place::LAYER, form.arrayed), (Place::SAMPLE, form.multisampled)].into_iter().filter(|extra| extra.1)
        {
            add(&mut first, Some(self.part(inst, place)).filter(|extra| !extra.is_none()).unwrap_or(ZERO));
        }
        self.add_vector(&first, Field::Bit1);
        if op == texture::ISAML {
            self.add_vector(&[lod], Field::Bit9);
        }
        let bits = op | FULL | dimension_flags(form) | texture::result(self.texel_type(inst));
        self.issue_texture(inst, Form::Remote, bits, mask)
    }

    #[inline(never)]
    pub(super) fn query(&mut self, inst: &ir::Inst, form: &ImageForm, mask: u32) -> Words {
        let dimensions = if form.dim == Dim::Cube { 2 } else { form.dim.coordinates() };
        let component = |result: u32| match inst.op {
            Op::QueryLevels => LEVELS,
            Op::QuerySamples => SAMPLES,
            _ if result < dimensions => result,
            _ => LAYERS,
        };
        let results = || (0..4).filter(move |result| mask >> result & 1 != 0);
        let bits = match inst.op {
            Op::QuerySize if form.dim == Dim::Buffer => texture::GETBUF,
            Op::QuerySize => {
                let lod = self.part(inst, Place::LOD);
                self.add_vector(&[if lod.is_none() { ZERO } else { lod }], Field::Bit1);
                texture::GETSIZE | FULL | dimension_flags(form)
            }
            _ => texture::GETINFO,
        };
        let written = results().fold(0, |written, result| written | 1 << component(result));
        let (answers, mut words) =
            (self.issue_texture(inst, Form::Remote, bits | texture::result(Type::U32), written), Words::default());
        for result in results() {
            // An a3xx answers with the fields of its descriptor, which count from zero.
            let is_count = inst.op == Op::QueryLevels || inst.op == Op::QuerySize && result >= dimensions;
            words[result] = self.plus(answers[component(result)], u32::from(is_count && self.chip.generation == 3));
        }
        words
    }
}
