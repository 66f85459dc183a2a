//! The command line, as a user meets it.
#![cfg(all(feature = "cli", feature = "spirv", feature = "tgsi", feature = "gfx10"))]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

/// A folder of the test's own, with the example shaders in it.
struct Desk(PathBuf);

impl Desk {
    fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli").join(name);
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder).unwrap();
        for entry in fs::read_dir("examples/shaders").unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    /// Standard output and standard error of a call that must end with `status`. The target is gfx1010.
    #[track_caller]
    fn call(&self, status: i32, arguments: &str) -> (String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kshade"));
        let target = Some("--target=gfx1010").filter(|_| !arguments.contains("--compare"));
        let output = command.current_dir(&self.0).args(arguments.split(' ')).args(target).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{arguments}: {out}{err}");
        (out, err)
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.call(0, &format!("compile --emit json {arguments}")).0).unwrap()
    }
}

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
    assert!(desk.call(0, "disasm code.bin").0.starts_with(&listing));

    let table = desk.call(0, "stats sprite.frag.spv").0;
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let header = "shader stage status instructions code_bytes registers waves spills scratch_bytes arena_bytes cpu_us";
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
    assert!(desk.call(0, "stats .").0.lines().all(|line| line.split('\t').count() == 11));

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
        ("compile mandelbrot.frag.spv --spec 9=4u", "--spec 9: there is no such constant; the shader has 0"),
        ("pipeline sprite.frag.spv sprite.vert.spv", "sprite.frag.spv is a frag shader, in the place of vert"),
        ("pipeline sprite.vert.spv sprite.frag.spv sprite.frag.spv", "3 files make no pipeline"),
        ("check rings.tgsi", "cannot read the cases"),
        ("disasm sprite.vert.spv", "not machine code"),
        ("run sprite.vert.spv -o out.png", "vert shader"),
    ] {
        let (out, err) = desk.call(2, arguments);
        assert!(out.is_empty() && err.contains(cause), "{arguments}: {err}");
    }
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
}

#[test]
fn check_counts_each_verdict() {
    let desk = Desk::new("check");
    let case = |name: &str, expected: u32| {
        let expect = json!({"outputs": {"0": {"type": "u32", "words": [expected]}}});
        let tgsi = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nUADD OUT[0], IN[0], IN[0]\nEND\n";
        json!({"name": name, "stage": "frag", "tgsi": tgsi, "runs": [{"inputs": {"0": [2, 0, 0, 0]}, "expect": expect}]})
    };
    let geometry = json!({"name": "geometry", "stage": "vert", "tgsi": "GEOM\nEND\n"});
    desk.write("cases.jsonl", format!("{}\n{}\n{geometry}\n", case("right", 4), case("wrong", 5)));
    let report = desk.call(1, "check cases.jsonl").0;
    assert!(report.starts_with("FAILED wrong: run 0: output 0, word 0: got 4"), "{report}");
    assert!(report.ends_with("\n1 passed, 1 failed, 1 unsupported\n"), "{report}");
    assert_eq!(
        desk.call(0, "check cases.jsonl --filter right --max-registers 1").0,
        "1 passed, 0 failed, 0 unsupported\n"
    );
    assert!(desk.call(0, "run cases.jsonl --case wrong").0.contains("00000004"));
}

#[test]
fn run_prints_results_and_draws_pictures() {
    let desk = Desk::new("run");
    let printed =
        desk.call(0, &format!("run histogram.comp.spv --buffer 0.0=1u,17u,3u --buffer 0.1=0{}", ",0".repeat(15))).0;
    let bins = printed.lines().find(|line| line.starts_with("buffer 0.1 +0 ")).unwrap();
    assert!(bins.contains("00000000 00000002 00000000 00000001"), "{printed}");

    desk.call(0, "run rings.tgsi --size 4x2 -o rings.png");
    let mut reader = png::Decoder::new(std::io::Cursor::new(desk.read("rings.png"))).read_info().unwrap();
    let mut pixels = [0; 32];
    reader.next_frame(&mut pixels).unwrap();
    // Red and green are the centres of the pixels, as fractions of the picture.
    let red_green: Vec<_> = pixels.chunks(4).map(|pixel| (pixel[0], pixel[1])).collect();
    assert_eq!(red_green, [(32, 64), (96, 64), (159, 64), (223, 64), (32, 191), (96, 191), (159, 191), (223, 191)]);
}

#[test]
fn two_runs_of_stats_are_compared() {
    let desk = Desk::new("compare");
    let header = desk.call(0, "stats rings.tgsi").0.lines().next().unwrap().to_owned();
    let table = |rows: &[&str]| [&[&*header], rows].concat().join("\r\n").replace(' ', "\t");
    let ok = |name, instructions, waves| format!("{name} frag ok {instructions} 8 4 {waves} 0 0 100 1.5");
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
    desk.write("broken", table(&["a frag ok many 8 4 20 0 0 100 1.5"]));
    assert!(desk.call(2, "stats --compare before broken").1.contains("broken:2: `many` is not a number"));
}
