//! The stages that Turnip needs around a geometry or tessellation shader, as GLSL. One of them takes the shader's inputs
//! from a table, and for a control shader another stores its outputs. Both have a row for each slot of each vertex.

use std::collections::BTreeSet;

use anyhow::Result;
use kshade::api::DeclaredVarying;
use kshade::internals::sim::case::{Case, Outcome, Run};
use kshade::internals::sim::tessellator::Domain;
use kshade::{Request, Source, Target, host};

/// Their keys in a run.
pub const TABLE: &str = "3.0";
pub const RESULTS: &str = "3.1";
const PRELUDE: &str = "#version 450
layout(set = 3, binding = 0) uniform Table { vec4 table[4096]; };
layout(set = 3, binding = 1) writeonly buffer Results { vec4 results[]; };
";
/// Leaves each vertex's number in its position.
pub const NUMBERING_VERTEX: &str = "#version 450\nvoid main() { gl_Position = vec4(gl_VertexIndex); }\n";
pub const IDLE_CONTROL: &str =
    "#version 450\nlayout(vertices = 1) out;\nvoid main() { gl_TessLevelOuter[0] = gl_in[0].gl_Position.x; }\n";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Location(u32),
    /// With the first of its words that the slot holds, and how many.
    BuiltIn(&'static str, usize, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    name: Name,
    /// From one vertex to the next in a run's words. It is zero if the slot is the patch's.
    stride: usize,
}

const fn built_in(name: &'static str, first: usize, count: usize, stride: usize) -> Slot {
    Slot { name: Name::BuiltIn(name, first, count), stride }
}

const POSITION: Slot = built_in("Position", 0, 4, 4);
const BUILT_IN_INPUTS: [Slot; 6] = [
    POSITION,
    built_in("PointSize", 0, 1, 4),
    built_in("ClipDistance", 0, 4, 8),
    built_in("ClipDistance", 4, 4, 8),
    built_in("TessLevelOuter", 0, 4, 0),
    built_in("TessLevelInner", 0, 2, 0),
];

impl Slot {
    /// `array` is `[]` where the stage sees all vertices.
    fn declaration(self, direction: &str, array: &str) -> String {
        let (patch, array) = if self.stride == 0 { ("patch ", "") } else { ("", array) };
        match self.name {
            Name::Location(at) => format!("layout(location = {at}) {patch}{direction} vec4 slot{at}{array};\n"),
            Name::BuiltIn(..) => String::new(),
        }
    }

    /// Its scalars, in the vertex that `block` and `index` pick, if the stage sees all.
    fn scalars(self, vertex: Option<(&str, &str)>) -> Vec<String> {
        let vertex = vertex.filter(|_| self.stride != 0);
        let (block, index) =
            vertex.map(|(block, at)| (format!("{block}[{at}]."), format!("[{at}]"))).unwrap_or_default();
        match self.name {
            Name::Location(at) => (0..4).map(|word| format!("slot{at}{index}[{word}]")).collect(),
            Name::BuiltIn(name, _, 1) => vec![format!("{block}gl_{name}")],
            Name::BuiltIn(name, first, count) => {
                (first..first + count).map(|word| format!("{block}gl_{name}[{word}]")).collect()
            }
        }
    }

    /// The words that a run gives for it, and where the slot starts in them.
    fn given(self, run: &Run) -> Option<(&[u32], usize)> {
        match self.name {
            Name::Location(at) => Some((run.inputs.get(&at)?, 0)),
            Name::BuiltIn(name, first, _) => Some((run.builtins.get(name)?, first)),
        }
    }
}

/// What a case's shader reads, and what its runs check of a control shader's outputs.
pub struct Interface {
    inputs: Vec<Slot>,
    outputs: Vec<Slot>,
}

impl Interface {
    pub fn of(case: &Case) -> Result<Self> {
        let bytes = case.source_bytes()?;
        let source = Source { bytes: &bytes, stage: case.stage.into(), ..Source::default() };
        let reflection = host::reflect(&Request { target: Target::A630, source, ..Request::default() })?;
        let slots = |all: &[DeclaredVarying]| {
            let slot = |it: &DeclaredVarying| Slot {
                name: Name::Location(it.location),
                stride: if it.per_patch { 0 } else { 4 },
            };
            all.iter().map(slot).collect::<BTreeSet<_>>().into_iter()
        };
        let is_given = |slot: &Slot| case.runs.iter().any(|run| slot.given(run).is_some());
        let is_expected = |slot: &Slot| {
            case.runs.iter().any(|Run { expect, .. }| match slot.name {
                Name::Location(at) => expect.outputs.contains_key(&at),
                Name::BuiltIn(name, ..) => expect.builtins.contains_key(name),
            })
        };
        Ok(Self {
            inputs: slots(&reflection.inputs).chain(BUILT_IN_INPUTS.into_iter().filter(is_given)).collect(),
            outputs: slots(&reflection.outputs).chain([POSITION]).filter(is_expected).collect(),
        })
    }

    pub fn feeding_vertex(&self) -> String {
        self.feeding("", "gl_VertexIndex", None)
    }

    pub fn feeding_control(&self, vertices: u32) -> String {
        let number = "int(gl_in[gl_InvocationID].gl_Position.x)";
        self.feeding(&format!("layout(vertices = {vertices}) out;\n"), number, Some(("gl_out", "gl_InvocationID")))
    }

    /// It takes u for the vertex's number.
    pub fn feeding_evaluation(&self) -> String {
        self.feeding("layout(quads) in;\n", "int(gl_TessCoord.x)", None)
    }

    fn feeding(&self, layout: &str, number: &str, vertex: Option<(&str, &str)>) -> String {
        let array = if vertex.is_some() { "[]" } else { "" };
        let declarations: String = self.inputs.iter().map(|slot| slot.declaration("out", array)).collect();
        let mut body = format!("int first = {number} * {};\n", self.inputs.len());
        for (row, slot) in self.inputs.iter().enumerate() {
            let copy = |(word, scalar)| format!("{scalar} = table[first + {row}][{word}];\n");
            body.extend(slot.scalars(vertex).into_iter().enumerate().map(copy));
        }
        format!("{PRELUDE}{layout}{declarations}void main() {{\n{body}}}\n")
    }

    /// The rows of these vertices of a run.
    pub fn table(&self, run: &Run, vertices: impl Iterator<Item = usize>) -> Vec<u32> {
        let row = |vertex: usize, slot: &Slot| {
            let (words, first) = slot.given(run).unwrap_or_default();
            [0, 1, 2, 3].map(|word| words.get(vertex * slot.stride + first + word).copied().unwrap_or(0))
        };
        vertices.flat_map(|vertex| self.inputs.iter().flat_map(move |slot| row(vertex, slot))).collect()
    }

    /// It takes u for the vertex's number.
    pub fn storing_evaluation(&self, domain: Domain) -> String {
        let layout = format!("layout({domain:?}) in;\n").to_lowercase();
        let declarations: String = self.outputs.iter().map(|slot| slot.declaration("in", "[]")).collect();
        let store = |(row, slot): (usize, &Slot)| {
            let scalars = slot.scalars(Some(("gl_in", "vertex"))).join(", ");
            format!("results[vertex * {} + {row}] = vec4({scalars});\n", self.outputs.len())
        };
        let body: String = self.outputs.iter().enumerate().map(store).collect();
        format!("{PRELUDE}{layout}{declarations}void main() {{\nint vertex = int(gl_TessCoord.x);\n{body}}}\n")
    }

    pub fn result_words(&self, vertices: u32) -> usize {
        4 * self.outputs.len() * vertices as usize
    }

    /// Names what the evaluation shader stored.
    pub fn record(&self, results: &[u32], outcome: &mut Outcome) {
        for (at, &word) in results.iter().enumerate() {
            let (vertex, slot) = (at / 4 / self.outputs.len(), self.outputs[at / 4 % self.outputs.len()]);
            match slot.name {
                Name::Location(location) => outcome.set_output(location, vertex * slot.stride + at % 4, word),
                Name::BuiltIn(name, ..) => outcome.set_builtin(name, vertex * slot.stride + at % 4, word),
            }
        }
    }
}
