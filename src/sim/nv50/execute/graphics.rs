//! Starts vertex and fragment warps: fills `a[]` and `v[]` as the methods say, and collects the results.

use anyhow::{Context, Result, bail, ensure};

use super::super::instruction::*;
use super::super::methods::graphics::*;
use super::data::Shared;
use super::program::Program;
use super::warp::{Value, Warp};
use super::{Gpu, QUAD_LANES, Row, WARP_LANES, float, lanes};

const MAX_RESULTS: u32 = 64;
const VERTEX_ID: u32 = 1;
const INSTANCE_ID: u32 = 1 << 4;
const USES_DISCARD: u32 = 1 << 20;
/// The place of the facing in `v[]`.
const FACING: usize = 0x3fc;

/// What vertex fetch delivers.
#[derive(Clone, Debug, Default)]
pub struct Vertex {
    pub attributes: [[u32; 4]; 16],
    pub vertex_id: u32,
    pub instance_id: u32,
}

/// One input of the rasteriser, as the fragment program should come to see it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpolant {
    pub flat: u32,
    /// At the centre and at the centroid of each pixel of the quad, interpolated with perspective.
    pub perspective: [[f32; QUAD_LANES]; 2],
    /// The same, interpolated in screen space.
    pub linear: [[f32; QUAD_LANES]; 2],
}

impl Interpolant {
    pub fn constant(word: u32) -> Interpolant {
        let everywhere = [[f32::from_bits(word); QUAD_LANES]; 2];
        Interpolant { flat: word, perspective: everywhere, linear: everywhere }
    }
}

/// What the rasteriser delivers for 2x2 pixels, in the order top left, top right, bottom left, bottom right.
#[derive(Clone, Debug, Default)]
pub struct Quad {
    /// x, y, z and 1/w of each pixel.
    pub positions: [[f32; 4]; QUAD_LANES],
    /// From each pixel's centre to its centroid, in x and y.
    pub centroid: [f32; 2],
    /// A bit for each pixel that is drawn. The others are helpers.
    pub covered: u32,
    pub front_facing: bool,
    pub sample_id: u32,
    /// In the order of `v[]`, after the position.
    pub inputs: Vec<Interpolant>,
}

/// The registers that a drawn pixel leaves as results, or `None` for a helper or a discarded one.
pub type Fragment = Option<Vec<u32>>;

/// One word of `v[]`.
#[derive(Clone, Copy)]
enum Varying {
    Flat(u32),
    /// At the centres and at the centroids. More precise than a float, so that perspective correction is exact.
    Plane([[f64; QUAD_LANES]; 2]),
}

#[derive(Default)]
pub struct Varyings {
    words: Vec<Varying>,
    front_facing: bool,
    pub sample_id: u32,
}

impl Gpu<'_> {
    /// Runs one warp, with a vertex in each lane that has one. Gives the `o[]` of each lane.
    pub fn shade_vertices(&mut self, vertices: &[Option<Vertex>]) -> Result<Vec<Vec<Option<u32>>>> {
        ensure!(vertices.len() <= WARP_LANES, "a warp has {WARP_LANES} lanes");
        let program = Program::load(self, ProgramKind::Vertex)?;
        let started = vertices.iter().rfold(0, |mask, vertex| mask << 1 | u32::from(vertex.is_some()));
        let mut warp = Warp::new(&program, started, self.poison);

        let row = |word: &dyn Fn(&Vertex) -> u32| -> Row {
            std::array::from_fn(|lane| vertices.get(lane).and_then(Option::as_ref).map_or(self.poison, word))
        };
        for half in 0..2 {
            for bit in lanes(self.methods.required(VP_ATTR_EN + 4 * half as u32)?) {
                warp.attributes.push(row(&|vertex| vertex.attributes[8 * half + bit / 4][bit % 4]));
            }
        }
        let builtins = self.methods.required(VP_GP_BUILTIN_ATTR_EN)?;
        warp.attributes.extend((builtins & VERTEX_ID != 0).then(|| row(&|vertex| vertex.vertex_id)));
        warp.attributes.extend((builtins & INSTANCE_ID != 0).then(|| row(&|vertex| vertex.instance_id)));
        ensure!(!warp.attributes.is_empty(), "nothing is drawn unless some vertex input is enabled");
        let results = self.methods.required(VP_REG_ALLOC_RESULT)?;
        ensure!((1..=MAX_RESULTS).contains(&results), "VP_REG_ALLOC_RESULT cannot be {results}");
        warp.outputs = vec![[None; WARP_LANES]; results as usize];

        warp.finish(self)?;
        Ok((0..vertices.len()).map(|lane| warp.outputs.iter().map(|row| row[lane]).collect()).collect())
    }

    /// The next stage's inputs, which the result map of a vertex or a geometry program picks from one vertex's `o[]`.
    pub fn map_results(&self, kind: ProgramKind, results: &[Option<u32>]) -> Result<Vec<u32>> {
        // The two entries past the last word of `o[]` give 0.0 and 1.0.
        let (map, size, zero) = match kind {
            ProgramKind::Geometry => (GP_RESULT_MAP, GP_RESULT_MAP_SIZE, 0x80),
            _ => (VP_RESULT_MAP, VP_RESULT_MAP_SIZE, 0x40),
        };
        let input = |index: u32| match self.methods.byte(map, index)? {
            word if word == zero => Ok(0),
            word if word == zero + 1 => Ok(1f32.to_bits()),
            word => results
                .get(usize::from(word))
                .copied()
                .flatten()
                .with_context(|| format!("word {word} of o[] is mapped but not written")),
        };
        let size = self.methods.required(size)?;
        ensure!((1..=MAX_RESULTS).contains(&size), "a result map cannot have {size} entries");
        (0..size).map(input).collect()
    }

    /// Runs one warp that holds one quad.
    pub fn shade_quad(&mut self, quad: &Quad) -> Result<[Fragment; QUAD_LANES]> {
        let program = Program::load(self, ProgramKind::Fragment)?;
        let results = self.methods.required(FP_RESULT_COUNT)? as usize;
        let mut warp = Warp {
            varyings: self.set_up(quad)?,
            visible: quad.covered,
            may_discard: self.methods.required(FP_CONTROL)? & USES_DISCARD != 0,
            ..Warp::new(&program, 0xf, self.poison)
        };
        warp.finish(self)?;
        let registers = |lane: usize| (0..results).map(|number| warp.register(number)[lane]).collect();
        Ok(std::array::from_fn(|lane| (warp.visible >> lane & 1 == 1).then(|| registers(lane))))
    }

    /// Lays out `v[]`. The interpolator is linear in screen space, so a perspective input is stored divided by w.
    fn set_up(&self, quad: &Quad) -> Result<Varyings> {
        let [count, first, smooth, position] =
            self.methods.required(FP_INTERPOLANT_CTRL)?.to_le_bytes().map(usize::from);
        ensure!(position & 8 != 0, "FP_INTERPOLANT_CTRL must enable w");
        ensure!(smooth <= count && first + count <= MAX_RESULTS as usize, "FP_INTERPOLANT_CTRL has too many inputs");
        let plane = |axis: usize| {
            let moved = |by: f32| quad.positions.map(|position| f64::from(position[axis] + by));
            Varying::Plane([0.0, quad.centroid.get(axis).copied().unwrap_or(0.0)].map(moved))
        };
        let mut words: Vec<_> = lanes(position as u32 & 0xf).map(plane).collect();
        let w = quad.positions.map(|position| f64::from(position[3].recip()));
        for index in 0..count {
            let input = quad.inputs.get(index).copied().unwrap_or(Interpolant::constant(self.poison));
            let bit = (first + index) as u32;
            words.push(if index >= smooth {
                Varying::Flat(input.flat)
            } else if self.methods.required(NOPERSPECTIVE_BITMAP + bit / 32 * 4)? >> (bit % 32) & 1 == 1 {
                Varying::Plane(input.linear.map(|values| values.map(f64::from)))
            } else {
                Varying::Plane(
                    input.perspective.map(|values| std::array::from_fn(|lane| f64::from(values[lane]) / w[lane])),
                )
            });
        }
        Ok(Varyings { words, front_facing: quad.front_facing, sample_id: quad.sample_id })
    }
}

impl Warp<'_> {
    pub fn interpolate(
        &mut self,
        shared: &mut Shared,
        instruction: &Instruction,
        centroid: bool,
        flat: bool,
        mask: u32,
    ) -> Result<()> {
        let [Source { operand: Operand::Memory(memory), .. }, multiplier, _] = instruction.sources else {
            bail!("no v[] operand")
        };
        let (multipliers, mut row) = (self.register_operand(multiplier.operand), [0; WARP_LANES]);
        for lane in lanes(mask) {
            let address = self.address(&memory, lane);
            let facing = Varying::Flat(Value::truth(self.varyings.front_facing, 32).word);
            let word = if address == FACING { Some(&facing) } else { self.varyings.words.get(address / 4) };
            let word = word
                .filter(|_| address.is_multiple_of(4))
                .with_context(|| format!("v[{address:#x}] is not an enabled input"))?;
            row[lane] = match (word, flat) {
                (Varying::Flat(word), true) => *word,
                (Varying::Plane(plane), false) => {
                    let factor =
                        if multiplier.operand == Operand::None { 1.0 } else { float::number(multipliers[lane]) };
                    let exact = plane[usize::from(centroid)][lane % QUAD_LANES] * float::modified(factor, &multiplier);
                    float::rounded(exact, Rounding::Nearest).word
                }
                _ => bail!("FP_INTERPOLANT_CTRL disagrees on whether v[{address:#x}] is flat"),
            };
        }
        self.write(shared, instruction.destination, &row, mask)
    }
}
