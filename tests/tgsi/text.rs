//! The text as people have it gives the same code as the clean file, and damaged text gives code or an error.

use super::*;
use kshade::internals::sim::check::Engine;

const CLEAN: &str = "FRAG
PROPERTY FS_COORD_ORIGIN LOWER_LEFT
DCL IN[0], POSITION, LINEAR
DCL IN[1].xy, GENERIC[9], PERSPECTIVE, CENTROID
DCL OUT[0], COLOR
DCL SAMP[0]
DCL SVIEW[0], 2D, FLOAT
DCL CONST[0][0..3]
DCL TEMP[0]
DCL TEMP[1..3], ARRAY(1), LOCAL
DCL ADDR[0]
IMM[0] FLT32 {    0.5000,    -2.0000,     0.1000,   100.0000}
IMM[1] INT32 {-1, 255, 0, 0}
  0: TEX TEMP[0], IN[1].xyyy, SAMP[0], 2D, IMM[1].xzz
  1: ARL ADDR[0].x, IN[0].yyyy
  2: MAD_SAT TEMP[ADDR[0].x+1](1).xz, -|TEMP[0].wzyx|, IMM[0], CONST[0][ADDR[0].x]
  3: BGNLOOP :0
  4:   IF TEMP[2].xxxx :6
  5:     BRK
  6:   ENDIF
  7:   ADD TEMP[2], TEMP[2], IMM[0].wyzw
  8:   KILL_IF TEMP[3]
  9: ENDLOOP :0
 10: AND OUT[0], TEMP[2], IMM[1]
 11: END
";

/// The IR, and the result on each chip.
fn code(text: &[u8]) -> impl PartialEq + use<> {
    let ir = translated(text, State::default(), |shader| (shader.program.insts.to_vec(), shader.program.pool.to_vec()));
    let source = Source { bytes: text, ..Source::default() };
    let compile = |engine| match engine {
        Engine::Chip(target) => {
            let request = Request { target, source, grants: Options::default().grants, ..Request::default() };
            Some(kshade::host::compile(&request).unwrap().upload().to_vec())
        }
        _ => None,
    };
    (
        ir.unwrap_or_else(|error| panic!("{error}\n{}", text.escape_ascii())),
        Vec::from_iter(Engine::all().into_iter().map(compile)),
    )
}

#[test]
fn variants_give_the_same_code() {
    let each_line = |change: fn(&str) -> &str| CLEAN.lines().map(change).collect::<Vec<_>>().join("\n");
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \n\n\t\n"),
        CLEAN.replace('\n', " "),
        CLEAN.replace(' ', "\t"),
        CLEAN.replace(' ', "\u{a0}"),
        CLEAN.replace(", ", ","),
        CLEAN.replace('[', " [ ").replace(']', " ] ").replace(',', " ,\n"),
        CLEAN.to_lowercase(),
        CLEAN.to_uppercase(),
        format!("\u{feff}{CLEAN}"),
        format!("\n\n{}", CLEAN.trim_end()),
        format!("{CLEAN}\0"),
        format!("{}\0\0\n", CLEAN.trim_end()),
        each_line(|line| line.split_once(": ").map_or(line, |(_, rest)| rest)),
        each_line(|line| line.split_once(" :").map_or(line, |(start, _)| start)),
        CLEAN.replace("IMM[0] ", "IMM ").replace("IMM[1] INT32 {-1, 255, 0, 0}", "IMM UINT32 {0xFFFFFFFF, 0xff}"),
        CLEAN
            .replace("0.5000", "0x3f000000")
            .replace("-2.0000", "-2")
            .replace("0.1000", ".1")
            .replace("100.0000", "+1E2"),
        CLEAN.replace("CONST[0][", "CONST[").replace(".yyyy", ".y"),
        CLEAN.replace(
            "FRAG\n",
            "FRAG\nPROPERTY NEXT_SHADER FRAG\nPROPERTY SEPARABLE_PROGRAM 1\nPROPERTY GS_INVOCATIONS 1\n",
        ),
    ];
    let clean = code(CLEAN.as_bytes());
    for variant in variants {
        assert!(code(variant.as_bytes()) == clean, "{variant}");
    }
    assert!(code(CLEAN.replace("0.1000", "0.1001").as_bytes()) != clean);
}

#[test]
fn floats_are_read_exactly() {
    let text = "IMM FLT32 {16777217, -inf, 0.3333, 340282346638528859811704183484516925440.0000}\nMOV OUT[1], IMM[0]";
    vertex(text).run(gives(&[], exact(floats([16_777_216.0, f32::NEG_INFINITY, 0.3333, f32::MAX])))).check();
    let text = "VERT\nDCL OUT[0], POSITION\nIMM FLT32 {-nan, -0.0000, 1e-45, Infinity}\nMOV OUT[0], IMM[0]\nEND";
    let words: Vec<_> = state::outputs(text, State::default()).iter().map(|output| output.2).collect();
    assert_eq!(words, [0xffc0_0000, 1 << 31, 1, 0x7f80_0000].map(Some));
}

/// The same sequence each time, of numbers below the argument.
fn random_numbers() -> impl FnMut(usize) -> usize {
    let mut seed = 1u32;
    move |limit| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 8) as usize % limit
    }
}

/// `translated` panics if the IR is ill-formed.
fn assert_code_or_clear_error(text: &[u8]) -> bool {
    let Err(error) = translated(text, State::default(), |_| ()) else { return true };
    let is_about_source = matches!(error.code, ErrorCode::InvalidSource | ErrorCode::Unsupported | ErrorCode::Limit);
    assert!(
        is_about_source && error.position.line > 0 && error.position.column > 0,
        "{error}\n{}",
        text.escape_ascii()
    );
    false
}

#[test]
fn a_text_that_is_cut_short_is_refused() {
    let text = CLEAN.trim_end().as_bytes();
    assert!((0..text.len()).all(|len| !assert_code_or_clear_error(&text[..len])));
}

#[test]
fn damaged_text_gives_code_or_a_clear_error() {
    let tokens: Vec<&str> = CLEAN.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let strangers = ["", "NULL[", "SV[", "IMAGE[", "CUBE,", "16383]", "4294967295]", "TG4 ", "RET\n", "CAL ", "\u{e9}"];
    let (mut below, mut accepted) = (random_numbers(), 0);
    for _ in 0..4000 {
        let (mut damaged, at) = (tokens.clone(), below(tokens.len()));
        let fits = |token: &&&str| token.chars().last() == tokens[at].chars().last();
        let alike: Vec<_> = tokens.iter().chain(&strangers).filter(fits).collect();
        damaged[at] = if below(8) == 0 { strangers[below(strangers.len())] } else { alike[below(alike.len())] };
        accepted += u32::from(assert_code_or_clear_error(damaged.concat().as_bytes()));
    }
    assert!((500..3500).contains(&accepted), "{accepted}");
}

/// The declarations and the operands that suit each stage.
const STAGES: [(&str, &str); 6] = [
    (
        "VERT\nDCL IN[0..2], ARRAY(1)\nDCL OUT[0..1], ARRAY(1), CLIPDIST\nDCL SV[0], VERTEXID",
        "IN[1] IN[#](1) OUT[1] OUT[#]",
    ),
    (
        "FRAG\nDCL IN[0], FACE\nDCL IN[2], FOG, LINEAR\nDCL OUT[0], POSITION\nDCL OUT[1], COLOR\nDCL SV[0], SAMPLEPOS",
        "IN[2] IN[#] OUT[0] OUT[1] OUT[#]",
    ),
    ("COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 3\nDCL MEMORY[0], SHARED\nDCL SV[0], THREAD_ID", "MEMORY[0]"),
    (
        "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 3\nDCL IN[][0..1], ARRAY(1), GENERIC[0]\nDCL OUT[0], TESSINNER
         DCL OUT[][1..2], ARRAY(1), COLOR\nDCL SV[0], PRIM_ID",
        "IN[#][#](1) IN[77][1] OUT[0] OUT[#][#](1) OUT[9][2]",
    ),
    (
        "TESS_EVAL\nPROPERTY TES_PRIM_MODE QUADS\nDCL IN[0..1], ARRAY(1), PATCH\nDCL IN[2], PRIM_ID\nDCL SV[0], TESSINNER",
        "IN[#](1) IN[2]",
    ),
    (
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE LINES\nPROPERTY GS_MAX_OUTPUT_VERTICES 2\nDCL IN[][0..1], ARRAY(1), GENERIC[0]
         DCL OUT[0..1], ARRAY(1), GENERIC[0]\nDCL SV[0], INVOCATIONID",
        "IN[#][#](1) IN[77][1] OUT[0] OUT[#](1) IMM[0].y",
    ),
];

#[test]
fn each_opcode_takes_any_operands_safely() {
    let source = include_str!("../../src/front/tgsi/opcodes.rs");
    let table = source.split("\nopcodes! {").nth(1).unwrap().split("\n}").next().unwrap();
    // The control opcodes make sense only together.
    let rows = table.lines().filter(|row| !row.ends_with("Control;")).filter_map(|row| Some(row.split_once(':')?.0));
    let values =
        "TEMP[0] TEMP[1] TEMP[2] TEMP[#] TEMP[#](1) IMM[0] IMM[#] ADDR[0] NULL[0] SV[0] CONST[1][1] CONST[#][#]";
    let resources = "SAMP[1] SAMP[#] SVIEW[1] SVIEW[#] BUFFER[1] BUFFER[#] IMAGE[1] IMAGE[#] CONSTBUF[1]";
    let targets = ["BUFFER", "1D_ARRAY", "2D", "3D", "CUBE", "SHADOWRECT", "2D_ARRAY_MSAA", "SHADOWCUBEARRAY"];
    let mut below = random_numbers();
    for opcode in rows.flat_map(str::split_whitespace) {
        let mut accepted = 0;
        for (round, (header, own)) in STAGES.iter().cycle().take(1000).enumerate() {
            // Few operands suit some opcodes, so those get more rounds.
            if round >= 40 && accepted > 0 {
                break;
            }
            let operands: Vec<_> = [values, resources, own].iter().flat_map(|list| list.split(' ')).collect();
            let target = targets[below(targets.len())];
            let mut text = format!(
                "{header}\nDCL TEMP[0]\nDCL TEMP[1..2], ARRAY(1)\nDCL ADDR[0]\nDCL CONST[1][1..3]\nDCL CONST[2][0]
                 DCL SAMP[0..1]\nDCL SVIEW[0..1], {target}, UINT\nDCL BUFFER[1]\nDCL IMAGE[1..2], {target}
                 IMM INT32 {{-1, 0, 3, 2147483647}}\nMOV ADDR[0].xy, SV[0]\nMOV TEMP[0], SV[0].x\n{opcode} "
            );
            // Grows the instruction an operand at a time, and keeps what the parser does not point at.
            for _ in 0..200 {
                let Err(error) = translated(format!("{text}\nEND"), State::default(), |_| ()) else {
                    accepted += 1;
                    break;
                };
                assert!(
                    !error.cause.contains("unknown opcode") && error.code != ErrorCode::Internal,
                    "{error}\n{text}"
                );
                let last = text.rfind([',', ' ']).unwrap();
                let index = ["ADDR[0].x+1", "ADDR[0].z+1", "IMM[0].w+1", "IMM[0].x+1"][below(4)];
                let operand = operands[below(operands.len())].replace('#', index);
                text = match error.cause {
                    "expected a register" => text + &operand,
                    "expected `,` and another operand" => text + "," + &operand,
                    "expected a texture target" => text + "," + target + [",IMM[0].zyx", ",TEMP[0].x", ""][below(3)],
                    _ if error.position.column as usize >= last - text.rfind('\n').unwrap() => text[..=last].to_owned(),
                    _ => break,
                };
            }
        }
        assert!(accepted > 0, "{opcode}");
    }
}
