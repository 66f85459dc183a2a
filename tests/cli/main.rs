//! The command line, as a user meets it.
#![cfg(all(feature = "cli", feature = "spirv", feature = "tgsi", feature = "gfx10"))]

mod desk;
mod listings;
mod offline;
mod released;
mod simulating;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use base64::prelude::*;
use desk::Desk;
use serde_json::{Value, json};

#[test]
fn all_forms_of_output_describe_the_same_code() {
    let desk = Desk::new("forms");
    let result = desk.json("sprite.frag.spv");
    let listing = desk.call(0, "compile sprite.frag.spv").0;
    assert!(listing.contains("image_sample"), "{listing}");
    assert!(desk.call(0, "compile sprite.frag.spv --emit ir").0.contains("Sample"));

    desk.call(0, "compile sprite.frag.spv --emit bin -o code.bin");
    let words: Vec<u32> = desk.read("code.bin").as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    assert_eq!(result["upload"], json!(words));
    assert!(desk.call(0, "disasm code.bin").0.starts_with(listing.splitn(4, '\n').last().unwrap()));

    let table = desk.call(0, "stats sprite.frag.spv").0;
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let header = "shader stage status instructions code_bytes registers waves spills scratch_bytes arena_bytes cpu_us \
                  scalar_registers cycles target";
    assert_eq!(rows[0].join(" "), header);
    for (&column, &cell) in rows[0].iter().zip(&rows[1]).filter(|&(&column, _)| column != "cpu_us") {
        assert_eq!(result[column].to_string().trim_matches('"'), cell);
    }
}

#[test]
fn a_name_stays_text_in_json_tsv_and_c() {
    let (desk, name) = (Desk::new("names"), "1\"*\t\n#error\\.tgsi");
    desk.write(name, desk.read("rings.tgsi"));
    assert_eq!(desk.json(name)["shader"], name);
    assert!(desk.call(0, "stats .").0.lines().all(|line| line.split('\t').count() == 14));

    desk.call(0, &format!("compile {name} --emit c -o odd.h"));
    desk.call(0, "compile histogram.comp.spv --emit c --name bins -o bins.h");
    desk.write("use.c", "#include \"odd.h\"\n#include \"bins.h\"\nint main(void) { return !bins_code[0] || bins_resources[1].binding + bins_resources[0].binding != 1 || BINS_WORKGROUP_SIZE_X != 64; }\n");
    let built =
        Command::new("cc").current_dir(&desk.0).args(["-std=c99", "-Wall", "-pedantic", "-Werror", "use.c"]).status();
    assert!(built.unwrap().success() && Command::new(desk.0.join("a.out")).status().unwrap().success());
}

#[test]
fn a_refused_shader_shows_its_line_and_leaves_the_output_alone() {
    let desk = Desk::new("refused");
    desk.write("bad.tgsi", "FRAG\r\nDCL OUT[0], COLOR\r\n  0: MOVE OUT[0], OUT[0]\r\nEND\r\n");
    desk.write("out.bin", "before");
    let message = desk.call(1, "compile bad.tgsi --emit bin -o out.bin").1;
    assert!(message.contains("bad.tgsi: line 3, column 6: "), "{message}");
    assert!(message.ends_with("\n      0: MOVE OUT[0], OUT[0]\n         ^\n"), "{message}");
    assert_eq!(desk.read("out.bin"), b"before");
    assert!(desk.call(1, "stats .").0.contains("bad.tgsi\t-\terror\t"));
}

#[test]
fn a_file_for_another_tool_is_named_and_binary_junk_is_not_shown() {
    let desk = Desk::new("foreign");
    desk.write("commented.frag", "// Red.\r\n#version 450\r\n");
    desk.write("marked.frag", "\u{feff}#version 450\n");
    desk.write("text.spvasm", "; SPIR-V\n; Version: 1.0\n");
    desk.write("cases.jsonl", json!({"name": "one"}).to_string());
    desk.write("program", b"\x7fELF\x02\0\xb0");
    for (file, ending) in [
        ("commented.frag", "`glslc` makes SPIR-V of it\n"),
        ("marked.frag", "`glslc` makes SPIR-V of it\n"),
        ("text.spvasm", "`spirv-as` makes the binary of it\n"),
        ("cases.jsonl", "--case NAME\n"),
        ("program", "TESS_EVAL\n"),
    ] {
        let message = desk.call(1, &format!("compile {file}")).1;
        assert!(message.ends_with(ending), "{message}");
    }
}

#[test]
fn a_constant_takes_a_value_of_its_own_type_or_bits() {
    let desk = Desk::new("constants");
    // Constants 0 to 3 are a float, a half, a double and a boolean.
    desk.write("typed.spv", include_bytes!("shaders/typed-constants.frag.spv"));
    desk.call(0, "reflect typed.spv --spec 0=1.5 --spec 1=0x3c00 --spec 2=1.5 --spec 3=true");
    desk.call(0, "reflect typed.spv --spec 0=0x3f800000 --spec 1=0 --spec 3=1u");
    for (value, wanted) in [("0=1u", "a float"), ("1=1.5", "a 16-bit float"), ("2=1i", "a float"), ("3=1.0", "true or")]
    {
        let message = desk.call(2, &format!("reflect typed.spv --spec {value}")).1;
        assert!(message.contains(&format!("the constant is {wanted}")), "{message}");
    }
}

#[test]
fn a_wrong_call_has_status_two() {
    let desk = Desk::new("wrong");
    for (arguments, cause) in [
        ("compile missing.spv", "cannot read missing.spv"),
        ("compile rings.tgsi --wave 16", "--wave"),
        ("compile rings.tgsi --samples 3", "power of two"),
        ("compile rings.tgsi -o ./rings.tgsi", "is an input"),
        ("compile rings.tgsi -o nowhere/out", "cannot write"),
        ("compile rings.tgsi --next sprite.vert.spv", "cannot follow"),
        ("compile mandelbrot.frag.spv --spec 0=4", "4.0 for a float"),
        ("compile mandelbrot.frag.spv --spec 9=4u", "--spec 9: there is no such constant; the shader has constant 0"),
        ("compile mandelbrot.frag.spv --spec 0=4.0", "--spec 0: the constant is an integer"),
        ("compile sprite.frag.spv --entry mian", "that name and stage\n    the module has main (frag)\n"),
        ("pipeline sprite.vert.spv", "add the frag shader, or --no-fragment"),
        ("disasm rings.tgsi --target nv50", "needs --stage"),
        ("run --trace rings.tgsi", "put the file before --trace"),
        ("run rings.tgsi --input 0=0,0,0,0,1.0", "--input 0: an input has 4 values, and 5 are given"),
        ("pipeline sprite.frag.spv sprite.vert.spv", "sprite.frag.spv is a frag shader, in the place of vert"),
        ("pipeline sprite.vert.spv sprite.frag.spv sprite.frag.spv", "is a frag shader, in the place of geom"),
        ("check rings.tgsi", "cannot read the cases"),
        ("disasm sprite.vert.spv", "not machine code"),
        ("run sprite.vert.spv -o out.png", "vert shader"),
        ("run rings.tgsi --input 7=1.0", "--input 7: the shader uses no such input; it uses 0"),
        ("run rings.tgsi --builtin FragCord=1.0", "--builtin FragCord: there is no such built-in"),
        ("run rings.tgsi --buffer BUFFER[0]=1.0", "no such buffer"),
        ("run histogram.comp.spv --buffer 0.2=1u", "--buffer 0.2: the shader uses no such buffer; it uses 0.0, 0.1"),
        ("run histogram.comp.spv --buffer 0.1[1]=1u", "no such buffer"),
        ("run rings.tgsi --groups 2", "--groups is for a comp shader"),
        ("run rings.tgsi --size 2x2", "--output"),
    ] {
        let (out, err) = desk.call(2, arguments);
        assert!(out.is_empty() && err.contains(cause), "{arguments}: {err}");
    }
}

#[test]
fn the_same_request_gives_the_same_json() {
    let desk = Desk::new("same");
    let texts = BTreeSet::from_iter((0..4).map(|_| desk.call(0, "compile mandelbrot.frag.spv --emit json").0));
    assert_eq!(texts.len(), 1);
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new("mode");
    for mode in [0o600, 0o775] {
        desk.write("out", "before");
        fs::set_permissions(desk.0.join("out"), fs::Permissions::from_mode(mode)).unwrap();
        desk.call(0, "compile rings.tgsi -o out");
        assert_ne!(desk.read("out"), b"before");
        assert_eq!(desk.0.join("out").metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn a_reader_that_has_left_causes_no_panic() {
    let desk = Desk::new("pipe");
    desk.write("bad.tgsi", "FRAG\nMOVE\n");
    for (arguments, status) in [("stats .", 1), ("compile bad.tgsi", 1), ("compile rings.tgsi --trace", 2)] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(desk.command(arguments).stderr(closed).output().unwrap().status.code(), Some(status), "{arguments}");
    }
}

#[test]
fn disasm_fails_on_a_word_that_is_no_instruction() {
    let desk = Desk::new("disasm");
    const S_ENDPGM: u32 = 0xbf81_0000;
    desk.write("code.bin", [S_ENDPGM, u32::MAX].map(u32::to_le_bytes).concat());
    let (listing, message) = desk.call(1, "disasm code.bin");
    assert!(listing.starts_with("s_endpgm\n.long 0xffffffff") && message.contains("line 2 "), "{listing}{message}");
    assert_eq!(desk.call(0, "disasm code.bin --code-bytes 4").0, "s_endpgm\n");
}

#[test]
fn the_reported_arena_is_the_least_that_serves() {
    let desk = Desk::new("arena");
    let peak = desk.json("rings.tgsi")["arena_bytes"].as_u64().unwrap();
    desk.call(0, &format!("compile rings.tgsi --arena {peak}"));
    assert!(desk.call(1, &format!("compile rings.tgsi --arena {}", peak - 1)).1.contains("arena is too small"));
}

#[test]
fn the_next_stage_prunes_the_outputs() {
    let desk = Desk::new("next");
    let has_slot =
        |result: &Value, slot: u32| result["outputs"].as_array().unwrap().iter().any(|it| it["slot"] == slot);
    let (alone, linked) = (desk.json("sprite.vert.spv"), desk.json("sprite.vert.spv --next sprite.frag.spv"));
    assert!(has_slot(&alone, 1) && has_slot(&linked, 0) && !has_slot(&linked, 1));
    assert!(linked["instructions"].as_u64() < alone["instructions"].as_u64());
}

#[test]
fn a_pipeline_has_its_linked_stages_and_each_register_once() {
    let desk = Desk::new("pipeline");
    let pipeline: Value = serde_json::from_str(&desk.call(0, "pipeline sprite.vert.spv sprite.frag.spv").0).unwrap();
    let stages = ["sprite.vert.spv --next sprite.frag.spv", "sprite.frag.spv --prev sprite.vert.spv"];
    let stages = stages.map(|arguments| desk.json(arguments));
    assert_eq!(pipeline["stages"], json!(stages));

    let writes = |it: &Value| it["register_writes"].as_array().unwrap().clone();
    let offsets = |writes: &[Value]| BTreeSet::from_iter(writes.iter().map(|write| write["offset"].as_u64()));
    let (all, of_stages) = (writes(&pipeline), stages.each_ref().map(writes).concat());
    assert_eq!(offsets(&all).len(), all.len());
    assert!(offsets(&all).is_superset(&offsets(&of_stages)));
    assert!(all.iter().any(|write| !of_stages.contains(write)), "the link's writes are missing");
    const VGT_PRIMITIVE_TYPE: u64 = 0x30908;
    assert!(offsets(&all).contains(&Some(VGT_PRIMITIVE_TYPE)), "the stream's own writes are missing");
}

#[test]
#[cfg(feature = "geometry")]
fn a_geometry_shader_takes_in_the_stage_before_it_and_shows_what_it_emits() {
    let desk = Desk::new("geometry");
    let text = "GEOM\nPROPERTY GS_INPUT_PRIMITIVE LINES\nPROPERTY GS_MAX_OUTPUT_VERTICES 1\nDCL IN[][0], POSITION
        DCL OUT[0], POSITION\nIMM[0] UINT32 {0, 0, 0, 0}\nMOV OUT[0], IN[1][0]\nEMIT IMM[0].xxxx\nEND";
    desk.write("end.tgsi", text);
    let pipeline = desk.call(0, "pipeline sprite.vert.spv end.tgsi sprite.frag.spv --target gfx1010").0;
    let merged = desk.json("end.tgsi --prev sprite.vert.spv --next sprite.frag.spv --target gfx1010");
    assert_eq!(serde_json::from_str::<Value>(&pipeline).unwrap()["stages"][0], merged);
    assert!(desk.call(0, "compile end.tgsi --target gfx1010").0.contains("; the copy shader\n"));
    let emitted = desk.call(0, "run end.tgsi --target gfx1010 --input 0=0,0,0,0,1.0,2.0,3.0,4.0").0;
    assert!(
        emitted.starts_with("vertex 0, which starts a strip\n") && emitted.contains("1.0 2.0 3.0 4.0"),
        "{emitted}"
    );
    if cfg!(feature = "nv50") {
        let pipeline = desk.call(0, "pipeline sprite.vert.spv end.tgsi sprite.frag.spv --target nva3").0;
        assert_eq!(serde_json::from_str::<Value>(&pipeline).unwrap()["stages"][1]["stage"], "geom");
        assert!(
            desk.call(0, "run end.tgsi --target nva3 --input 0=0,0,0,0,1.0,2.0,3.0,4.0").0.contains("1.0 2.0 3.0 4.0")
        );
    }
}

#[test]
#[cfg(feature = "feedback")]
fn a_table_says_what_is_captured() {
    let desk = Desk::new("feedback");
    desk.write("copy.tgsi", "VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[5]\nMOV OUT[0], IN[0]\nEND");
    desk.write("table.json", r#"{"strides": [8], "captures": [{"output": 0, "first_component": 2, "components": 2}]}"#);
    assert_eq!(desk.json("copy.tgsi --feedback table.json")["feedback"]["captures"][0]["output"], 5);
    let run = "run copy.tgsi --feedback table.json --input 0=1.0,2.0,3.0,4.0 --buffer FEEDBACK[0]=9.0,9.0,9.0";
    let shown = desk.call(0, run).0;
    assert!(shown.contains("3.0 4.0 9.0"), "{shown}");
    let stream =
        |options| desk.call(0, &format!("pipeline copy.tgsi rings.tgsi --target gfx1010 --emit stream{options}")).0;
    assert!(stream(" --feedback table.json").len() > stream("").len());
}

#[test]
fn reflect_lists_what_a_shader_declares() {
    let desk = Desk::new("reflect");
    let reflect = |file| serde_json::from_str::<Value>(&desk.call(0, &format!("reflect {file}")).0).unwrap();
    let histogram = reflect("histogram.comp.spv");
    assert_eq!(histogram["entry_points"], json!([{"name": "main", "stage": "comp"}]));
    assert_eq!(histogram["workgroup_size"], json!([64, 1, 1]));
    assert!(histogram["resources"].as_array().unwrap().iter().map(|it| &it["kind"]).eq(["StorageBuffer"; 2]));
    assert_eq!(reflect("mandelbrot.frag.spv")["specializations"][0]["id"], 0);
    assert_eq!(reflect("rings.tgsi")["inputs"][0]["location"], 0);
    desk.write("bad.tgsi", "FRAG\nDCL NOTHING[0]\n");
    assert!(desk.call(1, "reflect bad.tgsi").1.contains("bad.tgsi: line 2"));
}

#[test]
fn stats_compiles_a_case_with_its_constants() {
    let desk = Desk::new("stats-case");
    let spirv = BASE64_STANDARD.encode(desk.read("mandelbrot.frag.spv"));
    let case = json!({"name": "short", "stage": "frag", "spirv": spirv, "specialization": {"0": 1}});
    desk.write("cases.jsonl", case.to_string());
    let table = desk.call(0, "stats cases.jsonl").0;
    let counted: u64 = table.lines().nth(1).unwrap().split('\t').nth(3).unwrap().parse().unwrap();
    assert_eq!(desk.json("mandelbrot.frag.spv --spec 0=1u")["instructions"], counted);
    assert_ne!(desk.json("mandelbrot.frag.spv")["instructions"], counted);
}

#[test]
fn two_runs_of_stats_are_compared() {
    let desk = Desk::new("compare");
    let header = desk.call(0, "stats rings.tgsi").0.lines().next().unwrap().to_owned();
    let table = |rows: &[&str]| [&[&*header], rows].concat().join("\r\n").replace(' ', "\t");
    let ok = |name, instructions, waves| format!("{name} frag ok {instructions} 8 4 {waves} 0 0 100 1.5 6 90 gfx1010");
    desk.write("before", table(&[&ok("a", 200, 20), &ok("b", 50, 10), &ok("c", 50, 20), &ok("d", 9, 20)]));
    desk.write(
        "after",
        table(&[&ok("a", 180, 16), &ok("b", 60, 10), &ok("c", 50, 20), "d frag error", &ok("e", 9, 20)]),
    );
    let report = desk.call(0, "stats --compare before after").0;
    for line in [
        "instructions helped: a: 200 -> 180 (-10.00%)",
        "instructions HURT: b: 50 -> 60 (+20.00%)",
        "waves HURT: a: 20 -> 16 (-20.00%)",
        "LOST: d",
        "GAINED: e",
        "total instructions: 300 -> 290 (-3.33%)",
        "    in affected shaders: 250 -> 240 (-4.00%); helped 1, hurt 1",
    ] {
        assert!(report.lines().any(|own| own == line), "{line} is not in:\n{report}");
    }
    let after = String::from_utf8(desk.read("after")).unwrap();
    let edited = after.lines().map(|line| format!("Note\t{}\r", line.replace("shader", " Shader")));
    desk.write("edited", edited.collect::<String>());
    assert_eq!(desk.call(0, "stats --compare before edited").0, report);
    desk.write("broken", table(&["a frag ok many 8 4 20 0 0 100 1.5 6 90 gfx1010"]));
    assert!(desk.call(2, "stats --compare before broken").1.contains("broken:2: `many` is not a number"));
}
