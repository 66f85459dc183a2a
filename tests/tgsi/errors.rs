//! Each refusal has the right kind, cause and place.

use super::*;
use kshade::ErrorCode::{InvalidRequest, InvalidSource, Limit, Unsupported};

const DECLARATIONS: &str = "DCL TEMP[0..1]\nDCL SAMP[0]\nDCL BUFFER[0]\nDCL CONST[2..3]\nIMM UINT32 {1, 9}\n";

fn error(text: impl AsRef<[u8]>) -> Error {
    translated(&text, State::default(), |_| ()).expect_err(&text.as_ref().escape_ascii().to_string())
}

/// A `^` in the text marks where the error must point.
fn refuses(marked: &str, code: ErrorCode, cause: &str) {
    let before = &marked[..marked.find('^').unwrap()];
    let place = (before.matches('\n').count() as u32 + 1, before.rsplit('\n').next().unwrap().len() as u32 + 1);
    for line_end in ["\n", "\r\n"] {
        let error = error(marked.replace('^', "").replace('\n', line_end));
        assert_eq!((error.code, (error.position.line, error.position.column)), (code, place), "{error}\n{marked}");
        assert!(error.cause.contains(cause), "{error}\n{marked}");
    }
}

fn refuses_in_vertex_shader(code: ErrorCode, cases: &[(&str, &str)]) {
    cases.iter().for_each(|(body, cause)| refuses(&format!("VERT\n{DECLARATIONS}{body}\nEND"), code, cause));
}

#[test]
fn syntax() {
    refuses("^", InvalidSource, "empty");
    refuses("^#version 450", InvalidSource, "starts with VERT");
    refuses("VERT\nNOP\n^NOP\n", InvalidSource, "no END");
    refuses_in_vertex_shader(
        InvalidSource,
        &[
            ("  3: ^MOVE TEMP[0], TEMP[1]", "unknown opcode"),
            ("NOP ^# why", "no comments"),
            ("MOV TEMP[0], ^\u{2212}TEMP[1]", "not ASCII"),
            ("^\u{1b}[32mNOP", "control character"),
            ("NOP^\0", "NUL"),
            ("ADD TEMP[0], TEMP[1]^", "another operand"),
            ("ADD TEMP[0], TEMP[1],^", "expected a register"),
            ("MOV TEMP[0], TEMP[1]^, TEMP[1]", "too many operands"),
            ("MOV TEMP[0].^yx, TEMP[1]", "mask"),
            ("MOV TEMP[0], TEMP[1].^xy", "swizzle"),
            ("MOV TEMP[0], |TEMP[1]^", "`|`"),
            ("MOV TEMP[0^, TEMP[1]", "`]`"),
            ("TEX TEMP[0], TEMP[1], SAMP[0]^", "texture target"),
            ("LOAD TEMP[0], BUFFER[0], TEMP[1], ^FAST", "qualifier"),
            ("IMM FLT32 {1, 2, 3, 4^, 5}", "`}`"),
            ("IMM FLT32 {1.0^f}", "`}`"),
            ("IMM INT32 {1^.5}", "`}`"),
            ("IMM UINT32 {^4294967296}", "32 bits"),
            ("IMM INT32 {^-2147483649}", "32 bits"),
            ("IMM UINT64 {^18446744073709551616}", "64 bits"),
            ("IMM INT64 {^-9223372036854775809}", "64 bits"),
            ("IMM FLT64 {1, 2^, 3}", "`}`"),
            ("IMM[^5] UINT32 {0}", "in order"),
            ("PROPERTY ^FS_COLOUR 1", "unknown property"),
            ("PROPERTY FS_COORD_ORIGIN ^MIDDLE", "value"),
            ("PROPERTY TES_SPACING ^3", "value"),
            ("PROPERTY VS_PROHIBIT_UCPS^\n0: NOP", "value"),
        ],
    );
    let wide: Vec<u8> = "\u{feff}VERT\nEND".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(error(&wide).cause.contains("UTF-16") && error(&wide[2..]).cause.contains("UTF-16"));
}

#[test]
fn registers() {
    refuses_in_vertex_shader(
        InvalidSource,
        &[
            ("MOV TEMP[0], -^TEMP[2]", "not declared"),
            ("MOV TEMP[0], ^IMM[1]", "not declared"),
            ("MOV TEMP[0], ^CONST[4]", "not declared"),
            ("MOV TEMP[0], ^CONST[1][2]", "not declared"),
            ("MOV TEMP[0], TEMP[^ADDR[0].x]", "not declared"),
            ("MOV TEMP[0], ^TEMP[TEMP[0].x](1)", "array is not declared"),
            ("MOV TEMP[0], ^TEMP[0][1]", "one index"),
            ("MOV ^CONST[2], TEMP[0]", "cannot write"),
            ("MOV TEMP[0], ^SAMP[0]", "holds a value"),
            ("TEX TEMP[0], TEMP[0], ^BUFFER[0], 2D", "SAMP"),
            ("^ATOMOR TEMP[0], CONST[0][0], IMM[0], IMM[0]", "only LOAD"),
            ("^TG4 TEMP[0], TEMP[0], IMM[0].y, SAMP[0], 2D", "from 0 to 3"),
            ("^TXL TEMP[0], TEMP[0], SAMP[0], CUBEARRAY", "no room"),
            ("DCL ^TEMP[1..2]", "twice"),
            ("DCL TEMP[^5..4]", "range"),
            ("DCL TEMP[2], ARRAY(1)\nDCL ^TEMP[3], ARRAY(1)", "twice"),
            ("DCL OUT[0], FOG\nDCL ^OUT[1], FOG", "same semantic"),
            ("DCL OUT[0]^", "semantic"),
            ("DCL OUT[0], ^COLOUR", "semantic"),
            ("DCL ^SV[0], THREAD_ID", "no such"),
            ("DCL OUT[0], TEXCOORD[1]\nDCL ^OUT[1], GENERIC[41]", "TEXCOORD"),
            ("DCL ^SV[0], VERTEXID[1]", "no index"),
            ("DCL HWATOMIC[1][2]\nLOAD TEMP[0], ^HWATOMIC[1][3], IMM[0]", "not declared"),
            ("LOAD TEMP[0], ^CONST[0][2], IMM[0]", "whole constant buffer"),
            ("TEX TEMP[0], TEMP[0], -^SAMP[0], 2D", "only a value"),
            ("^TEX TEMP[0], TEMP[0], SAMP[0], CUBE, IMM[0].xxx", "no texel offset"),
            ("^NOP_SAT", "no result"),
            (
                "DCL IMAGE[0], 1D, PIPE_FORMAT_R8_UINT\n^STORE IMAGE[0], IMM[0], IMM[0], 1D, PIPE_FORMAT_R8_SINT",
                "format",
            ),
            ("^KILL", "fragment"),
            ("^BARRIER", "compute"),
        ],
    );
    refuses("TESS_EVAL\nDCL IN[][0], FOG\nDCL TEMP[0]\nMOV TEMP[0], ^IN[0]\nEND", InvalidSource, "vertex");
    refuses("FRAG\nDCL OUT[0], POSITION\n^FBFETCH OUT[0], OUT[0]\nEND", InvalidSource, "COLOR");
    refuses("^TESS_CTRL\nEND", InvalidSource, "TCS_VERTICES_OUT");
    refuses("^TESS_EVAL\nEND", InvalidSource, "TES_PRIM_MODE");
}

#[test]
fn structure() {
    refuses_in_vertex_shader(
        InvalidSource,
        &[
            ("^UIF TEMP[0]\nNOP", "no ENDIF"),
            ("^BGNLOOP", "no ENDLOOP"),
            ("UIF TEMP[0]\nELSE\n^ELSE\nENDIF", "not an IF"),
            ("BGNLOOP\nUIF TEMP[0]\n^ENDLOOP", "not a loop"),
            ("^BRK", "outside"),
            ("SWITCH TEMP[0]\nDEFAULT\n^CONT\nENDSWITCH", "outside"),
            ("SWITCH TEMP[0]\n^NOP\nENDSWITCH", "CASE"),
            ("SWITCH TEMP[0]\n^CASE TEMP[0]\nENDSWITCH", "immediate"),
            ("SWITCH TEMP[0]\nDEFAULT\n^DEFAULT\nENDSWITCH", "already"),
            ("CAL^", "BGNSUB"),
            ("^CAL :0", "BGNSUB"),
            ("END\n^RET", "follow END"),
        ],
    );
}

#[test]
fn valid_but_unsupported() {
    refuses_in_vertex_shader(
        Unsupported,
        &[
            ("^DFRACEXP TEMP[0], TEMP[1], TEMP[0]", "two results"),
            ("DCL ^MEMORY[0], GLOBAL", "SHARED"),
            ("TEX TEMP[0], TEMP[0], ^TEMP[1], 2D", "bindless"),
            ("CAL :1\nBGNSUB\n^CAL :1\nENDSUB", "recursion"),
        ],
    );
}

#[test]
fn limits() {
    refuses("^COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 65536\nPROPERTY CS_FIXED_BLOCK_DEPTH 65536\nEND", Limit, "workgroup");
    let (nested, long) =
        (format!("{}^BGNLOOP", "BGNLOOP\n".repeat(128)), format!("IMM FLT32 {{^{}}}", "1".repeat(401)));
    refuses_in_vertex_shader(
        Limit,
        &[
            ("DCL TEMP[2..^16384]", "too high"),
            ("DCL SAMP[^128]", "too high"),
            ("DCL ^IN[32]", "too high"),
            ("DCL ^OUT[0..1], GENERIC[47]", "too high"),
            ("DCL ^OUT[0], GENERIC[4294967295]", "too high"),
            (&nested, "nests"),
            (&long, "digits"),
        ],
    );
}

#[test]
fn calls_that_multiply_are_refused_well_within_the_budget() {
    let doubling: String =
        (1..31).map(|level| format!("BGNSUB\nCAL :{0}\nCAL :{0}\nENDSUB\n", 2 + 4 * level)).collect();
    let error = error(format!("VERT\nCAL :2\nEND\n{doubling}BGNSUB\nENDSUB"));
    assert_eq!((error.code, error.cause), (Limit, "too many instructions after inlining"));
}

#[test]
fn state_that_cannot_be_met() {
    let text = "VERT\nDCL OUT[0], CULLDIST\nEND";
    let error = translated(text, State { clip_planes: 0x10, ..State::default() }, |_| ()).unwrap_err();
    assert_eq!(error.code, InvalidRequest);
    let error = translated("FRAG\nEND", State { alpha_test: 8, ..State::default() }, |_| ()).unwrap_err();
    assert_eq!(error.code, InvalidRequest);
}
