//! Nothing is silently ignored: `docs/tgsi.md` accounts for each property, field and modifier that Mesa can print.

use super::*;

const MANUAL: &str = include_str!("../../docs/tgsi.md");

/// The words in the columns of a row of the manual's table: those honoured, those with no meaning, and those refused.
fn columns(row: &str) -> [Vec<&'static str>; 3] {
    let line = MANUAL.lines().find(|line| line.starts_with(&format!("| {row} |"))).expect(row);
    let mut columns = line.split('|').skip(2).map(|column| column.split('`').skip(1).step_by(2).collect());
    [(); 3].map(|()| columns.next().unwrap())
}

/// All that the front end makes of `text`.
fn outcome(text: &str) -> Result<String, Error> {
    translated(text, State { clip_planes: 1, color_count: 2, ..State::default() }, |shader| {
        let it = &shader.interface;
        let counts = (it.workgroup_size, it.clip_distances, it.cull_distances);
        let modes = (it.early_fragment_tests, it.is_per_sample, it.depth_layout, it.tessellation, it.geometry);
        format!(
            "{:?}",
            (Vec::from_iter(shader.program.insts.iter()), Vec::from_iter(it.resources.iter()), counts, modes)
        )
    })
}

/// `shaders` gives pairs of texts, with and without a word. One that is honoured tells some pair apart, one that has no
/// meaning tells none apart, and the others are refused.
fn walk(row: &str, words: &str, shaders: impl Fn(&str) -> Vec<[String; 2]>) {
    let [honoured, meaningless, refused] = columns(row);
    for word in words.split_whitespace() {
        let outcomes = Vec::from_iter(shaders(word).iter().map(|pair| pair.each_ref().map(|text| outcome(text))));
        let accepted = Vec::from_iter(outcomes.iter().filter(|[with, _]| with.is_ok()));
        let column = match accepted.iter().any(|[with, without]| with != without) {
            true => &honoured,
            false if !accepted.is_empty() => &meaningless,
            false => &refused,
        };
        assert!(column.contains(&word), "{word} is not in {column:?}");
        let is_named =
            |[with, _]: &[Result<String, Error>; 2]| with.as_ref().unwrap_err().code == ErrorCode::Unsupported;
        assert!(!accepted.is_empty() || outcomes.iter().any(is_named), "{word}");
    }
    assert!(shaders("NO_SUCH_WORD").iter().all(|[with, _]| outcome(with).is_err()), "{row}");
}

#[test]
fn properties() {
    let all = "GS_INPUT_PRIMITIVE GS_OUTPUT_PRIMITIVE GS_MAX_OUTPUT_VERTICES GS_INVOCATIONS FS_COORD_ORIGIN
        FS_COORD_PIXEL_CENTER FS_COLOR0_WRITES_ALL_CBUFS FS_DEPTH_LAYOUT FS_EARLY_DEPTH_STENCIL FS_POST_DEPTH_COVERAGE
        FS_BLEND_EQUATION_ADVANCED VS_PROHIBIT_UCPS VS_WINDOW_SPACE_POSITION VS_BLIT_SGPRS_AMD TCS_VERTICES_OUT
        TES_PRIM_MODE TES_SPACING TES_VERTEX_ORDER_CW TES_POINT_MODE NUM_CLIPDIST_ENABLED NUM_CULLDIST_ENABLED
        CS_FIXED_BLOCK_WIDTH CS_FIXED_BLOCK_HEIGHT CS_FIXED_BLOCK_DEPTH CS_USER_DATA_COMPONENTS_AMD NEXT_SHADER
        SEPARABLE_PROGRAM LAYER_VIEWPORT_RELATIVE LEGACY_MATH_RULES MUL_ZERO_WINS";
    let frames = [
        "VERT\n@\nDCL IN[0]\nDCL OUT[0], POSITION\nMUL OUT[0], IN[0], IN[0]\nEND",
        "FRAG\n@\nDCL SV[0], POSITION\nDCL OUT[0], COLOR\nMOV OUT[0], SV[0]\nEND",
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\n@\nEND",
        "GEOM\n@\nEND",
    ];
    walk("Properties", all, |word| {
        let pair =
            |frame: &str, value| [frame.replace('@', &format!("PROPERTY {word} {value}")), frame.replace('@', "")];
        frames.iter().flat_map(|frame| [1, 2, 3].map(|value| pair(frame, value))).collect()
    });
}

#[test]
fn fields_of_declarations() {
    let all =
        "ARRAY(1) LOCAL INVARIANT STREAM(1,1,1,1) CONSTANT LINEAR PERSPECTIVE COLOR CENTER CENTROID SAMPLE CYLWRAP_X
        UNORM SNORM FLOAT SINT UINT PIPE_FORMAT_R8_UNORM WR RAW ATOMIC GLOBAL PRIVATE INPUT";
    let fragment = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE<0>\nDCL IN[1], GENERIC[1]<1>\nDCL OUT[0], COLOR<2>
        DCL TEMP[0..1]<3>\nDCL SAMP[0]\nDCL SVIEW[0], 2D<4>\nDCL IMAGE[0], 2D<5>\nDCL BUFFER[0]<6>
        TEX TEMP[0], IN[0], SAMP[0], 2D\nLOAD TEMP[1], IMAGE[0], IN[1]\nSTORE BUFFER[0], TEMP[0], TEMP[1]
        ADD OUT[0], TEMP[0], TEMP[1]\nEND";
    let text = |field: &str, place: usize| {
        (0..7).fold(fragment.to_owned(), |text, at| {
            text.replace(&format!("<{at}>"), if at == place { field } else { "" })
        })
    };
    let indexed = |field: &str| format!("VERT\nDCL TEMP[0..1]{field}\nMOV TEMP[0], TEMP[TEMP[1].x](1)\nEND");
    let memory = |field: &str| format!("COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL MEMORY[0]{field}\nEND");
    walk("Declarations", &format!("{all} SHARED"), |word| {
        let field = &format!(", {word}");
        let others = [[indexed(field), indexed("")], [memory(field), memory("")]];
        (0..7).map(|place| [text(field, place), text("", place)]).chain(others).collect()
    });
}

#[test]
fn modifiers_of_instructions() {
    let text = |suffix: &str, qualifier: &str| {
        format!(
            "VERT\nDCL OUT[0], POSITION\nDCL BUFFER[0]\nLOAD OUT[0], BUFFER[0], OUT[0]{qualifier}\nEX2{suffix} OUT[0], OUT[0]\nEND"
        )
    };
    walk("Instructions", "_SAT _SATNV _PRECISE COHERENT VOLATILE RESTRICT STREAM_CACHE_POLICY", |word| {
        vec![[text(word, ""), text("", "")], [text("", &format!(", {word}")), text("", "")]]
    });
}
