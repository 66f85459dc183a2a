//! Buffers, shared memory, images, atomics and the subgroup opcodes.

use super::*;

/// A row of `lanes`. `TEMP[0].x` is four times the lane's number, and `IMM[0]` is `{0, 4, 8, 16}`.
fn compute_text(lanes: u32, body: &str) -> String {
    format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH {lanes}\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]\nDCL MEMORY[0], SHARED
         DCL TEMP[0..3]\nIMM UINT32 {{0, 4, 8, 16}}\nUMUL TEMP[0].x, SV[0], IMM[0].y\n{body}\nEND"
    )
}

pub fn compute(lanes: u32, body: &str) -> Shader {
    Shader::tgsi(&compute_text(lanes, body)).may_refuse(OLD_CHIPS)
}

/// A run that changes `BUFFER[0]`.
pub fn turns(before: impl AsRef<[u32]>, after: impl AsRef<[u32]>) -> Value {
    let expect = json!({"buffers": {"BUFFER[0]": exact(after)}});
    json!({"groups": [1, 1, 1], "buffers": {"BUFFER[0]": before.as_ref()}, "expect": expect})
}

#[test]
fn loads_swizzle_and_stores_mask() {
    compute(1, "LOAD TEMP[1].yw, BUFFER[0].xzxx, IMM[0].y, COHERENT\nSTORE BUFFER[0].yw, IMM[0].z, TEMP[1], VOLATILE")
        .run(turns([1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 2]))
        .check();
    compute(1, "RESQ TEMP[1], BUFFER[0]\nSTORE BUFFER[0].x, IMM[0].x, TEMP[1]").run(turns([0; 5], [20])).check();
}

#[test]
fn load_reads_constant_buffers() {
    for resource in ["CONSTBUF[1]", "CONST[1][0]"] {
        let mut run = turns([0; 2], [3, 4]);
        run["buffers"]["CONST[1]"] = json!([1, 2, 3, 4, 5, 6, 7, 8]);
        let load =
            format!("DCL CONST[1][0..1]\nUADD TEMP[0].x, TEMP[0], IMM[0].z\nLOAD TEMP[1].xy, {resource}, TEMP[0]");
        compute(1, &format!("{load}\nSTORE BUFFER[0].xy, IMM[0].x, TEMP[1]")).run(run).check();
    }
}

#[test]
fn buffers_are_indexed_within_their_run() {
    let body = "DCL BUFFER[2..3]\nLOAD TEMP[1].x, BUFFER[0], IMM[0].x\nLOAD TEMP[1].x, BUFFER[TEMP[1].x+2], IMM[0].x
                STORE BUFFER[0].x, IMM[0].x, TEMP[1]";
    let run = |index: i32, result| {
        let mut run = turns(ints([index]), [result]);
        (run["buffers"]["BUFFER[2]"], run["buffers"]["BUFFER[3]"]) = (json!([20]), json!([30]));
        run
    };
    let runs = [run(0, 20), run(1, 30), run(2, 30), run(-1, 30), run(i32::MIN, 30)];
    runs.into_iter().fold(compute(1, body), Shader::run).check();
}

#[test]
fn a_stray_buffer_address_touches_nothing_else() {
    // Either answer is allowed inside BUFFER[1], so it holds zeros and is given zeros.
    let body = "DCL BUFFER[1]\nLOAD TEMP[1].x, BUFFER[0], IMM[0].x\nSTORE BUFFER[1], TEMP[1], IMM[0].x
                ATOMAND TEMP[2].y, BUFFER[1], TEMP[1], IMM[0].x\nLOAD TEMP[2].x, BUFFER[1], TEMP[1]
                STORE BUFFER[0].xy, IMM[0].y, TEMP[2]";
    let runs = [-1, -4, 16, 14, i32::MIN, i32::MAX].map(|address| {
        let mut run = turns(ints([address, 7, 7, 7]), ints([address, 0, 0, 7]));
        run["buffers"]["BUFFER[1]"] = json!([0, 0, 0, 0]);
        run
    });
    runs.into_iter().fold(compute(1, body), Shader::run).check();
}

#[test]
fn shared_memory_passes_values_and_starts_as_zero() {
    let body = "STORE MEMORY[0].x, TEMP[0], SV[0]\nMEMBAR IMM[0].z\nBARRIER
                LOAD TEMP[1].x, MEMORY[0].yyyy, TEMP[0]\nSTORE BUFFER[0].x, TEMP[0], TEMP[1]";
    let neighbours: Vec<u32> = (1..=80).map(|lane| lane % 80).collect();
    compute(80, body).run(turns([9; 80], neighbours)).check();
}

#[test]
fn a_stray_shared_address_stays_inside_the_grant() {
    let body = "LOAD TEMP[1].x, BUFFER[0], IMM[0].x\nLOAD TEMP[2], MEMORY[0], TEMP[1]
                STORE MEMORY[0], TEMP[1], IMM[0]\nSTORE BUFFER[0], IMM[0].x, TEMP[2]";
    let mut shader = compute(1, body);
    (shader.options.grants.shared_bytes, shader.options.capabilities.shared_bytes) = (64, 64);
    [-1, 64, 61, i32::MIN].into_iter().fold(shader, |shader, at| shader.run(turns(ints([at; 4]), [0; 4]))).check();
}

#[test]
fn shared_memory_is_as_large_as_its_addresses() {
    let sizes = [
        ("", 0),
        ("STORE MEMORY[0].xz, IMM[0].w, IMM[0]", 28),
        ("LOAD TEMP[1].x, MEMORY[0], TEMP[0]", 40),
        (
            "UMOD TEMP[1].x, TEMP[0], IMM[0].w\nUMAD TEMP[1].x, TEMP[1], IMM[0].z, IMM[0].y
             LOAD TEMP[1], MEMORY[0], TEMP[1]",
            140,
        ),
        ("LOAD TEMP[1].x, BUFFER[0], TEMP[0]\nLOAD TEMP[1].x, MEMORY[0], TEMP[1]", 32 << 10),
        ("UADD TEMP[1].x, TEMP[0], -IMM[0].y\nLOAD TEMP[1].x, MEMORY[0], TEMP[1]", 32 << 10),
        ("IMM UINT32 {40000}\nLOAD TEMP[1].x, MEMORY[0], IMM[1]", 40_004),
    ];
    for (body, bytes) in sizes {
        let size = translated(compute_text(10, body), State::default(), |shader| shader.interface.shared_bytes);
        assert_eq!(size, Ok(bytes), "{body}");
    }
}

/// Each atomic with its operands, and what it makes of -6.
const ATOMICS: [(&str, &str, i32); 15] = [
    ("ATOMUADD", "IMM[1].x", -3),
    ("ATOMXCHG", "IMM[1].x", 3),
    ("ATOMCAS", "IMM[1].y, IMM[1].x", 3),
    ("ATOMCAS", "IMM[1].x, IMM[1].z", -6),
    ("ATOMAND", "IMM[1].x", 2),
    ("ATOMOR", "IMM[1].x", -5),
    ("ATOMXOR", "IMM[1].x", -7),
    ("ATOMUMIN", "IMM[1].x", 3),
    ("ATOMUMAX", "IMM[1].x", -6),
    ("ATOMIMIN", "IMM[1].x", -6),
    ("ATOMIMAX", "IMM[1].x", 3),
    ("ATOMINC_WRAP", "IMM[1].y", 0),
    ("ATOMINC_WRAP", "IMM[1].z", -5),
    ("ATOMDEC_WRAP", "IMM[1].x", 3),
    ("ATOMDEC_WRAP", "IMM[1].y", -7),
];

#[test]
fn atomics_on_each_kind_of_memory() {
    let declarations = "DCL BUFFER[1]\nDCL IMAGE[0], 2D, PIPE_FORMAT_R32_SINT, WR\nIMM INT32 {3, -6, -1, 0}";
    for (resource, suffix) in [("BUFFER[1]", ""), ("MEMORY[0]", ""), ("IMAGE[0]", ", 2D, PIPE_FORMAT_R32_SINT")] {
        let steps = ATOMICS.map(|(opcode, operands, _)| {
            format!(
                "STORE {resource}.x, IMM[0].x, IMM[1].y, COHERENT{suffix}\nMEMBAR IMM[1].z
                 {opcode} TEMP[1].x, {resource}, IMM[0].x, {operands}{suffix}\nMEMBAR IMM[1].z
                 LOAD TEMP[1].y, {resource}.xxxx, IMM[0].x, COHERENT{suffix}
                 STORE BUFFER[0].xy, TEMP[0], TEMP[1]\nUADD TEMP[0].x, TEMP[0], IMM[0].z"
            )
        });
        let results: Vec<u32> = ATOMICS.iter().flat_map(|&(.., new)| ints([-6, new])).collect();
        let mut run = turns([0; 2 * ATOMICS.len()], results);
        run["buffers"]["BUFFER[1]"] = json!([0]);
        run["images"] = json!({"IMAGE[0]": {"dim": "2D", "type": "i32", "size": [1, 1, 1], "texels": [0, 0, 0, 0]}});
        compute(1, &format!("{declarations}\n{}", steps.join("\n"))).run(run).check();
    }
}

#[test]
fn looping_atomics_lose_no_lane_and_end_on_a_stray_address() {
    let body = "IMM FLT32 {0.5}\nIMM UINT32 {6, 4000}\nATOMFADD TEMP[1].x, BUFFER[0], IMM[0].x, IMM[1].x
                ATOMINC_WRAP TEMP[1].x, BUFFER[0], IMM[0].y, IMM[2].x
                ATOMDEC_WRAP TEMP[1].x, BUFFER[0], IMM[0].z, IMM[2].x
                ATOMFADD TEMP[1].x, BUFFER[0], IMM[2].y, IMM[0].x";
    compute(10, body).run(turns([1f32.to_bits(), 0, 0, 0], [6f32.to_bits(), 3, 4, 0])).check();
}

#[test]
fn images_of_each_shape() {
    let shapes = [
        ("BUFFER", "Buffer", [4, 1, 1], [3, 9, 9], 3, [4, 0, 0]),
        ("1D", "1D", [4, 1, 1], [2, 9, 9], 2, [4, 0, 0]),
        ("1D_ARRAY", "1DArray", [4, 1, 3], [1, 2, 9], 9, [4, 3, 0]),
        ("2D", "2D", [4, 2, 1], [2, 1, 9], 6, [4, 2, 0]),
        ("2D_ARRAY", "2DArray", [4, 2, 3], [1, 1, 2], 21, [4, 2, 3]),
        ("3D", "3D", [4, 2, 3], [1, 0, 2], 17, [4, 2, 3]),
        ("CUBE", "Cube", [2, 2, 6], [1, 0, 4], 17, [2, 2, 0]),
        ("CUBEARRAY", "CubeArray", [2, 2, 12], [0, 1, 7], 30, [2, 2, 2]),
    ];
    for (target, dim, size, [x, y, z], texel, reported) in shapes {
        let suffix = format!("{target}, PIPE_FORMAT_R32G32B32A32_UINT");
        let body = format!(
            "DCL IMAGE[1], {suffix}, WR\nIMM UINT32 {{{x}, {y}, {z}}}
             LOAD TEMP[1], IMAGE[1], IMM[1], {suffix}\nSTORE IMAGE[1], IMM[0].x, TEMP[1].wzyx, {suffix}
             RESQ TEMP[2], IMAGE[1], {suffix}\nSTORE BUFFER[0].xyz, IMM[0].x, TEMP[2]"
        );
        let texels: Vec<u32> = (0..size.iter().product::<u32>() * 4).collect();
        let mut run = turns([9; 3], reported);
        run["images"] = json!({"IMAGE[1]": {"dim": dim, "type": "u32", "size": size, "texels": texels}});
        run["expect"]["images"] = json!({"IMAGE[1]": exact([3, 2, 1, 0].map(|component| texel * 4 + component))});
        compute(1, &body).run(run).check();
    }
}

#[test]
fn compute_system_values() {
    let text =
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 2\nPROPERTY CS_FIXED_BLOCK_HEIGHT 3\nPROPERTY CS_FIXED_BLOCK_DEPTH 4
        DCL SV[0], THREAD_ID\nDCL SV[1], BLOCK_ID\nDCL SV[2], BLOCK_SIZE\nDCL SV[3], GRID_SIZE\nDCL BUFFER[0]
        DCL TEMP[0]\nIMM UINT32 {0, 4, 8, 12}\nUMAD TEMP[0], SV[1], SV[2], SV[0]
        ATOMUMAX NULL[0], BUFFER[0], IMM[0].x, TEMP[0].x\nATOMUMAX NULL[0], BUFFER[0], IMM[0].y, TEMP[0].y
        ATOMUMAX NULL[0], BUFFER[0], IMM[0].z, TEMP[0].z\nSTORE BUFFER[0].xyz, IMM[0].w, SV[3]\nEND";
    let mut run = turns([0; 6], [5, 5, 3, 3, 2, 1]);
    run["groups"] = json!([3, 2, 1]);
    Shader::tgsi(text).may_refuse(OLD_CHIPS).run(run).check();
}

#[test]
fn lanes_vote_and_read_each_other() {
    let lanes = |result: fn(u32) -> u32| [0, 1, 2, 3, 4].map(result);
    let cases = [
        ("VOTE_ANY TEMP[1], SV[0].x", [u32::MAX; 5]),
        ("VOTE_ALL TEMP[1], SV[0].x", [0; 5]),
        ("VOTE_EQ TEMP[1], SV[0].x", [0; 5]),
        ("VOTE_EQ TEMP[1], SV[0].y", [u32::MAX; 5]),
        ("BALLOT TEMP[1].xy, SV[0].x", [0b11110; 5]),
        ("UIF SV[0].x\nREAD_FIRST TEMP[1], TEMP[0].x\nENDIF", [0, 4, 4, 4, 4]),
        ("READ_INVOC TEMP[1].x, -TEMP[0], IMM[0].y", [16u32.wrapping_neg(); 5]),
        ("DCL SV[1], SUBGROUP_INVOCATION\nMOV TEMP[1], SV[1]", lanes(|lane| lane)),
        ("DCL SV[1], SUBGROUP_SIZE\nUSGE TEMP[1], SV[1], IMM[0].w", [u32::MAX; 5]),
        ("DCL SV[1], SUBGROUP_EQ_MASK\nOR TEMP[1], SV[1], SV[1].y", lanes(|lane| 1 << lane)),
        ("DCL SV[1], SUBGROUP_LT_MASK\nOR TEMP[1], SV[1], SV[1].y", lanes(|lane| (1 << lane) - 1)),
        ("DCL SV[1], SUBGROUP_LE_MASK\nMOV TEMP[1], SV[1]", lanes(|lane| (2 << lane) - 1)),
        ("DCL SV[1], SUBGROUP_GE_MASK\nMOV TEMP[1], SV[1]", lanes(|lane| u32::MAX << lane)),
        ("DCL SV[1], SUBGROUP_GT_MASK\nMOV TEMP[1], SV[1]", lanes(|lane| u32::MAX << lane << 1)),
    ];
    for (code, results) in cases {
        let shader = compute(5, &format!("{code}\nSTORE BUFFER[0].x, TEMP[0], TEMP[1]"));
        shader.may_refuse(ALL_BUT_GFX10).run(turns([9; 5], results)).check();
    }
}

#[test]
fn counters_are_words_of_a_storage_buffer() {
    // As Mesa writes them, with the counter's offset in the second operand too.
    let body = "DCL HWATOMIC[1][1]\nDCL HWATOMIC[1][2..3], ARRAY(1)\nLOAD TEMP[1].x, BUFFER[0], IMM[0].x
        ATOMUADD TEMP[2].x, HWATOMIC[1][1], IMM[0].y, IMM[0].z\nATOMXCHG TEMP[2].y, HWATOMIC[1][TEMP[1].x+2], IMM[0].z, IMM[0].w
        LOAD TEMP[2].z, HWATOMIC[1][1], IMM[0].y\nSTORE BUFFER[0].xyz, IMM[0].x, TEMP[2]";
    let runs = [(0, 12, [10, 19, 16, 13, 14]), (1, 13, [10, 19, 12, 16, 14]), (2, 13, [10, 19, 12, 16, 14])];
    let runs = runs.map(|(index, old, counters)| {
        let mut run = turns([index, 0, 0], [11, old, 19]);
        run["buffers"]["BUFFER[129]"] = json!([10, 11, 12, 13, 14]);
        run["expect"]["buffers"]["BUFFER[129]"] = exact(counters);
        run
    });
    runs.into_iter().fold(compute(1, body), Shader::run).check();
}

#[test]
fn each_constant_buffer_of_a_run_is_read_within_its_own_declaration() {
    let reads = ["MOV TEMP[2].x, CONST[TEMP[1].x+1][TEMP[1].y]", "LOAD TEMP[2].x, CONST[TEMP[1].x+1][0], TEMP[1].z"];
    for (read, last_of_first) in reads.into_iter().zip([0, 3]) {
        let body = format!(
            "DCL CONST[1][0]\nDCL CONST[2][0..1]\nLOAD TEMP[1].xyz, BUFFER[0], IMM[0].x\n{read}
             STORE BUFFER[0].x, IMM[0].x, TEMP[2]"
        );
        let runs = [(0, last_of_first), (1, 14)].map(|(buffer, expected)| {
            let mut run = turns([buffer, 1, 16], [expected]);
            run["buffers"]["CONST[1]"] = json!(Vec::from_iter(0..8));
            run["buffers"]["CONST[2]"] = json!(Vec::from_iter(10..18));
            run
        });
        runs.into_iter().fold(compute(1, &body).may_refuse(&[Target::A530]), Shader::run).check();
    }
}

#[test]
fn an_image_keeps_its_declared_format() {
    use kshade::internals::ir::{ResourceId, TexelFormat, TexelKind::*};
    let format_of = |first: &str, second: &str| {
        let body = format!(
            "DCL IMAGE[0], 2D, PIPE_FORMAT_{first}\nDCL IMAGE[1], 2D, PIPE_FORMAT_{second}\nLOAD TEMP[1], IMAGE[TEMP[0].x], TEMP[0]"
        );
        translated(compute_text(2, &body), State::default(), |shader| shader.interface.resources[ResourceId(0)].format)
    };
    for (name, kind, bits) in [
        ("R8G8B8A8_UNORM", Unorm, [8; 4]),
        ("r16g16_snorm", Snorm, [16, 16, 0, 0]),
        ("R11G11B10_FLOAT", Float, [11, 11, 10, 0]),
        ("R10G10B10A2_UINT", Uint, [10, 10, 10, 2]),
        ("R32_SINT", Sint, [32, 0, 0, 0]),
    ] {
        assert_eq!(format_of(name, name), Ok(TexelFormat { kind, bits }));
        assert_eq!(format_of(name, "R32_FLOAT"), Ok(TexelFormat::UNKNOWN));
    }
    for name in ["NONE", "B8G8R8A8_UNORM", "R8G8B8A8_SRGB", "R8G8B8X8_UNORM", "R8G8B8_UNORM", "R264_UINT"] {
        assert_eq!(format_of(name, name), Ok(TexelFormat::UNKNOWN), "{name}");
    }
}
