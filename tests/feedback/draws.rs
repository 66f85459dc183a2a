//! Whole draws: which vertices are captured and in what order, where they stop, and what a launch refuses.

use crate::chain::compile_chain;
use crate::common::GFX10;
use crate::{KEPT, chips, table};
use kshade::api::{Feedback, FeedbackBuffer, Range, State, Work, state_flag, topology::*};
use kshade::host::Binary;
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::memory::Permission;
use kshade::{DeviceFeatures, Target};

const POISON: u32 = 0x7fed_bad5;
/// Words after each buffer, which no draw may change.
const GUARD_WORDS: usize = 8;

/// Gives the vertex's number plus a thousand times the instance's, and its complement.
const NUMBERING: &str = "VERT\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]
    IMM[0] UINT32 {1000, 0, 0, 0}\nUMAD TEMP[0].x, SV[1].xxxx, IMM[0].xxxx, SV[0].xxxx
    MOV OUT[0].x, TEMP[0].xxxx\nNOT OUT[0].y, TEMP[0].xxxx\nEND";

struct Bench {
    scene: Scene,
    stages: Vec<Binary>,
}

impl Bench {
    /// One for each chip that has what is `needed`, and on GFX10 for each wave size.
    fn all(needed: fn(&DeviceFeatures) -> bool, texts: &[&str], table: &Feedback) -> Vec<Self> {
        let sizes = |target: Target| if GFX10.contains(&target) { &[32, 64][..] } else { &[0] };
        let bench = |target, wave_size| {
            let state = State { wave_size, patch_vertices: 2, flags: state_flag::FRAGMENT_LINKED, ..State::default() };
            Self { scene: Scene::new(target, POISON), stages: compile_chain(target, texts, state, Some(table)) }
        };
        chips(needed)
            .into_iter()
            .flat_map(|target| sizes(target).iter().map(move |&size| bench(target, size)))
            .collect()
    }

    fn of_numbers() -> Vec<Self> {
        Self::all(|_| true, &[NUMBERING], &table(&[(4, 0)], &[(0, 0, 1, 0, 0)]))
    }

    /// Binds new buffers of so many words, and no counters.
    fn bind(&mut self, lengths: &[usize]) {
        let buffer = |&words: &usize| {
            let all = self.scene.map("a feedback buffer", &vec![KEPT; words + GUARD_WORDS], Permission::ReadWrite);
            FeedbackBuffer { range: Range { bytes: 4 * words as u64, ..all }, ..FeedbackBuffer::default() }
        };
        self.scene.feedback = lengths.iter().map(buffer).collect();
    }

    fn draw(&mut self, work: Work) -> anyhow::Result<()> {
        self.scene.launch(&Vec::from_iter(&self.stages), work).map(drop)
    }

    /// `expected` must be all that has changed.
    #[track_caller]
    fn holds(&self, range: Range, expected: &[u32]) {
        let mut words =
            self.scene.machine.memory.read_words(range.address, range.bytes as usize / 4 + GUARD_WORDS).unwrap();
        words.truncate(words.iter().rposition(|&word| word != KEPT).map_or(0, |last| last + 1));
        assert_eq!(words, expected, "{}", self.scene.target);
    }

    #[track_caller]
    fn captures(&mut self, work: Work, lengths: &[usize], expected: &[&[u32]]) {
        self.bind(lengths);
        self.draw(work).unwrap_or_else(|error| panic!("{}: {error:#}", self.scene.target));
        self.scene.feedback.iter().zip(expected).for_each(|(buffer, expected)| self.holds(buffer.range, expected));
    }
}

fn draw(topology: u32, count: u32) -> Work {
    Work { topology, count, instances: 1, ..Work::default() }
}

#[test]
fn strips_and_fans_become_lists_without_their_adjacent_vertices() {
    let cases: [(_, _, &[u32]); 8] = [
        (POINT_LIST, 2, &[0, 1]),
        (LINE_LIST, 5, &[0, 1, 2, 3]),
        (LINE_STRIP, 3, &[0, 1, 1, 2]),
        (TRIANGLE_LIST, 7, &[0, 1, 2, 3, 4, 5]),
        (TRIANGLE_STRIP, 4, &[0, 1, 2, 1, 3, 2]),
        (TRIANGLE_FAN, 4, &[1, 2, 0, 2, 3, 0]),
        (LINE_STRIP_WITH_ADJACENCY, 5, &[1, 2, 2, 3]),
        (TRIANGLE_LIST_WITH_ADJACENCY, 6, &[0, 2, 4]),
    ];
    for mut bench in Bench::of_numbers() {
        cases.iter().for_each(|&(topology, count, ids)| bench.captures(draw(topology, count), &[16], &[ids]));
    }
}

#[test]
fn a_long_draw_stops_at_the_last_triangle_that_all_buffers_hold() {
    let table = table(&[(4, 0), (8, 0)], &[(0, 0, 1, 0, 0), (0, 0, 2, 1, 0)]);
    let ids = Vec::from_iter((0..150).chain(1000..1150).take(201));
    let pairs = Vec::from_iter(ids.iter().flat_map(|&id| [id, !id]));
    for mut bench in Bench::all(|_| true, &[NUMBERING], &table) {
        bench.captures(Work { instances: 2, ..draw(TRIANGLE_LIST, 150) }, &[300, 407], &[&ids, &pairs]);
        bench.captures(draw(TRIANGLE_LIST, 150), &[2, 407], &[&[], &[]]);
    }
}

#[test]
fn a_draw_starts_at_its_offset_and_the_next_goes_on_from_the_counter() {
    // A buffer need only be aligned to a word.
    for (mut bench, skipped) in
        [0, 3].into_iter().flat_map(|it| Bench::of_numbers().into_iter().zip(std::iter::repeat(it)))
    {
        bench.bind(&[7 + skipped]);
        let whole = bench.scene.feedback[0].range;
        let range = Range { address: whole.address + 4 * skipped as u64, bytes: 28 };
        let counter = bench.scene.map("a counter", &[POISON], Permission::ReadWrite);
        let first = FeedbackBuffer { range, counter: counter.address, offset: 8, resumes: 0 };
        let mut step = |buffer: FeedbackBuffer, first: u32| {
            bench.scene.feedback = vec![buffer];
            bench.draw(Work { first, ..draw(LINE_LIST, 2) })?;
            anyhow::Ok(bench.scene.machine.memory.read_words(counter.address, 1)?[0])
        };
        match step(first, 10) {
            Err(error)
                if error.downcast_ref().is_some_and(|it: &kshade::Error| it.code == kshade::ErrorCode::Unsupported) =>
            {
                continue;
            }
            counted => assert_eq!(counted.unwrap(), 16),
        }
        let next = FeedbackBuffer { offset: 0, resumes: 1, ..first };
        assert_eq!([step(next, 20).unwrap(), step(next, 30).unwrap()], [24, 24]);
        // Whatever the counter holds, nothing is written outside the buffer.
        for garbage in [28, 32, 1 << 30, (1 << 30) + 8, 1 << 31, u32::MAX - 3] {
            let counter = bench.scene.map("a counter", &[garbage], Permission::ReadWrite).address;
            bench.scene.feedback = vec![FeedbackBuffer { counter, ..next }];
            bench.draw(draw(LINE_LIST, 2)).unwrap();
        }
        bench.holds(whole, &[vec![KEPT; skipped + 2], vec![10, 11, 20, 21]].concat());
    }
}

#[test]
fn a_bad_buffer_is_named() {
    for mut bench in Bench::of_numbers() {
        bench.bind(&[4]);
        let good = bench.scene.feedback[0];
        let range = |address, bytes| FeedbackBuffer { range: Range { address, bytes }, ..good };
        for (buffers, cause) in [
            (vec![FeedbackBuffer::default(), good], "lacks a feedback buffer"),
            (vec![good; 5], "too many feedback buffers"),
            (vec![range(good.range.address + 2, 8)], "not aligned"),
            (vec![range(good.range.address, 1 << 31)], "2 GiB"),
            (vec![FeedbackBuffer { offset: 20, ..good }], "past its end"),
            (vec![FeedbackBuffer { resumes: 1, ..good }], "has no counter"),
        ] {
            bench.scene.feedback = buffers;
            let error = bench.draw(draw(POINT_LIST, 1)).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
        (bench.stages, bench.scene.feedback) =
            (compile_chain(bench.scene.target, &[NUMBERING], State::default(), None), vec![good]);
        assert!(bench.draw(draw(POINT_LIST, 1)).unwrap_err().to_string().contains("captures nothing"));
    }
}

const CONTROL: &str = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 2\nDCL SV[0], INVOCATIONID\nDCL IN[][0], GENERIC[0]
    DCL OUT[][0], GENERIC[0]\nDCL OUT[1], TESSOUTER\nDCL ADDR[0]\nIMM[0] FLT32 {1.0, 1.0, 1.0, 1.0}
    UARL ADDR[0].x, SV[0].xxxx\nMOV OUT[ADDR[0].x][0], IN[ADDR[0].x][0]\nMOV OUT[1], IMM[0]\nEND";

/// Of isolines. Each end of a patch's line is the patch's vertex there.
const EVALUATION: &str = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 1\nPROPERTY TES_SPACING 2\nDCL SV[0], TESSCOORD
    DCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]\nDCL ADDR[0]\nF2U TEMP[0].x, SV[0].xxxx
    UARL ADDR[0].x, TEMP[0].xxxx\nMOV OUT[0], IN[ADDR[0].x][0]\nEND";

#[test]
fn the_tessellators_primitives_are_captured() {
    let table = table(&[(0, 0), (4, 0), (0, 0), (4, 0)], &[(0, 0, 1, 1, 0), (0, 1, 1, 3, 0)]);
    let (ids, complements) = (Vec::from_iter(0..298), Vec::from_iter((0..298).map(|id| !id)));
    for mut bench in Bench::all(|it| it.tessellation_shader, &[NUMBERING, CONTROL, EVALUATION], &table) {
        bench.captures(draw(PATCH_LIST, 300), &[1, 299, 1, 400], &[&[], &ids, &[], &complements]);
    }
}

/// For each line: both ends to stream 0, and to `stream` the second one's complement beside a 7 if that end is a multiple of 3.
#[cfg(feature = "geometry")]
fn splitting(stream: char) -> String {
    format!(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE LINES\nPROPERTY GS_OUTPUT_PRIMITIVE POINTS\nPROPERTY GS_MAX_OUTPUT_VERTICES 3
        DCL IN[][0], GENERIC[0]\nDCL OUT[0].x, GENERIC[0]\nDCL OUT[1].xy, GENERIC[1]\nDCL TEMP[0]\nIMM[0] UINT32 {{0, 7, 2, 3}}
        MOV OUT[0].x, IN[0][0].xxxx\nEMIT IMM[0].xxxx\nMOV OUT[0].x, IN[1][0].xxxx\nEMIT IMM[0].xxxx
        UMOD TEMP[0].x, IN[1][0].xxxx, IMM[0].wwww\nUIF TEMP[0].xxxx\nELSE
        MOV OUT[1].x, IN[1][0].yyyy\nMOV OUT[1].y, IMM[0].yyyy\nEMIT IMM[0].{}\nENDIF\nEND",
        String::from(stream).repeat(4)
    )
}

#[cfg(feature = "geometry")]
#[test]
fn many_primitives_keep_their_order_through_a_geometry_shader() {
    let ids = Vec::from_iter((0..300).flat_map(|id| vec![id; if id % 6 == 3 { 2 } else { 1 }]));
    let table = table(&[(4, 0)], &[(0, 0, 1, 0, 0)]);
    for mut bench in Bench::all(|it| it.geometry_shader, &[NUMBERING, &splitting('x')], &table) {
        bench.captures(draw(LINE_LIST, 300), &[333], &[&ids[..333]]);
    }
}

#[cfg(feature = "geometry")]
#[test]
fn each_stream_fills_its_own_buffers() {
    let table = table(&[(12, 2), (4, 0)], &[(0, 0, 1, 1, 0), (1, 0, 2, 0, 0), (1, 0, 1, 0, 8)]);
    let (ids, thirds) = (Vec::from_iter(0..100), Vec::from_iter((3..300).step_by(6).flat_map(|id| [!id, 7, !id])));
    let geometry = splitting('z');
    let chains = [(&[NUMBERING, &geometry][..], LINE_LIST), (&[NUMBERING, CONTROL, EVALUATION, &geometry], PATCH_LIST)];
    for (texts, topology) in chains {
        for mut bench in Bench::all(|it| it.geometry_streams && it.tessellation_shader, texts, &table) {
            bench.captures(draw(topology, 300), &[400, 100], &[&thirds, &ids]);
        }
    }
}

#[cfg(feature = "geometry")]
#[test]
fn a_stream_that_gets_no_vertex_leaves_its_buffer_alone() {
    let table = table(&[(8, 1)], &[(1, 0, 2, 0, 0)]);
    for mut bench in Bench::all(|it| it.geometry_streams, &[NUMBERING, &splitting('x')], &table) {
        bench.captures(draw(LINE_LIST, 12), &[8], &[&[]]);
    }
}
