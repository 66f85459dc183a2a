//! The text as people have it gives the same code as the clean file, and damaged text gives code or an error.

use super::*;
use kshade::sim::check::Engine;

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
    let (mut seed, mut accepted) = (1u32, 0);
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 8) as usize % limit
    };
    for _ in 0..4000 {
        let (mut damaged, at) = (tokens.clone(), below(tokens.len()));
        let fits = |token: &&&str| token.chars().last() == tokens[at].chars().last();
        let alike: Vec<_> = tokens.iter().chain(&strangers).filter(fits).collect();
        damaged[at] = if below(8) == 0 { strangers[below(strangers.len())] } else { alike[below(alike.len())] };
        accepted += u32::from(assert_code_or_clear_error(damaged.concat().as_bytes()));
    }
    assert!((500..3500).contains(&accepted), "{accepted}");
}
