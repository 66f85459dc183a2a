//! `check` and `run`.

use kshade::internals::sim::check::Engine;
use serde_json::{Value, json};

use crate::desk::Desk;

/// A case whose shader copies `given` to its output.
fn copying(name: &str, given: u32, expected: Value) -> Value {
    let tgsi = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND\n";
    let run = json!({"inputs": {"0": [given, 0, 0, 0]}, "expect": {"outputs": {"0": expected}}});
    json!({"name": name, "stage": "frag", "tgsi": tgsi, "runs": [run]})
}

#[test]
fn check_counts_each_verdict() {
    let desk = Desk::new("check");
    let case = |name: &str, expected: u32| {
        let expect = json!({"outputs": {"0": {"type": "u32", "words": [expected]}}});
        let tgsi = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nUADD OUT[0], IN[0], IN[0]\nEND\n";
        json!({"name": name, "stage": "frag", "tgsi": tgsi, "runs": [{"inputs": {"0": [2, 0, 0, 0]}, "expect": expect}]})
    };
    let refused = json!({"name": "refused", "stage": "vert", "tgsi": "VERT\nMFENCE\nEND\n"});
    desk.write("cases.jsonl", format!("{}\n{}\n{refused}\n", case("right", 4), case("wrong", 5)));
    let report = desk.call(1, "check cases.jsonl").0;
    assert!(report.starts_with("FAILED wrong: run 0: output 0, word 0: got 4"), "{report}");
    assert!(report.ends_with("\n1 passed, 1 failed, 1 unsupported\n"), "{report}");
    assert_eq!(
        desk.call(0, "check cases.jsonl --filter right --max-registers 1").0,
        "1 passed, 0 failed, 0 unsupported\n"
    );
    assert!(desk.call(2, "check cases.jsonl --filter rihgt").1.contains("no case has `rihgt` in its name"));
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
fn run_notes_what_it_was_not_given() {
    let desk = Desk::new("left-out");
    let notes = |arguments: &str| desk.call(0, &format!("run {arguments}")).1;
    assert_eq!(
        notes("histogram.comp.spv --buffer 0.0=1u"),
        "kshade: histogram.comp.spv: note: buffer 0.1 is unbound; --buffer gives it\n"
    );
    assert_eq!(notes("histogram.comp.spv --buffer 0.0=1u --buffer 0.1=0"), "");
    assert!(notes("scale.tgsi").contains("buffer BUFFER[0] is unbound"));

    assert!(notes("sprite.frag.spv").ends_with("note: texture or image 0.1 is unbound; --inputs gives it\n"));
    let texture = json!({"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": [0, 0, 0, 0]});
    desk.write("run.json", json!({"textures": {"0.1": texture}}).to_string());
    assert_eq!(notes("sprite.frag.spv --inputs run.json"), "");

    desk.write("pushed.spv", include_bytes!("shaders/pushed.frag.spv"));
    assert!(notes("pushed.spv --push 1.0").ends_with("note: --push gives 4 of 8 bytes; the rest are undefined\n"));
    assert_eq!(notes("pushed.spv --push 1.0,2.0"), "");
}

#[test]
fn a_dispatch_is_one_workgroup_by_default_in_every_family() {
    let desk = Desk::new("one-group");
    for target in ["gfx1010", "a630", "nva3"] {
        let buffers = format!("--buffer 0.0=1u,17u,3u --buffer 0.1=0{}", ",0".repeat(15));
        let printed = desk.call(0, &format!("run histogram.comp.spv --target {target} {buffers}")).0;
        assert!(printed.contains("00000000 00000002 00000000 00000001"), "{target}: {printed}");
    }
}

#[test]
fn a_case_with_no_run_does_not_pass() {
    let desk = Desk::new("no-run");
    let mut noted = copying("noted", 1, json!({"type": "u32", "words": [1]}));
    (noted["comment"], noted["author"]) = (json!("any other key is a note"), json!({"team": "drivers"}));
    let bare = json!({"name": "bare", "stage": "frag", "tgsi": noted["tgsi"], "comment": "only compiled"});
    let misspelt = json!({"name": "misspelt", "stage": "frag", "tgsi": noted["tgsi"], "run": noted["runs"]});
    desk.write("cases.jsonl", format!("{noted}\n{bare}\n{misspelt}\n"));
    assert_eq!(
        desk.call(1, "check cases.jsonl").0,
        "FAILED misspelt: it has no `runs`, and `run` is no key of a case\n\
         1 compiled, with no run\n\
         1 passed, 1 failed, 0 unsupported\n"
    );
}

#[test]
fn each_half_of_a_word_has_the_tolerance() {
    let desk = Desk::new("halves");
    // 2.0 above 1.0. A step is 2^-9 in the first and 2^-10 in the second.
    let expected = json!({"type": "f16", "words": [0x4000_3c00], "rel": 0.0015});
    let cases = [("near", 0x4001_3c01), ("low", 0x4000_3c02), ("high", 0x4002_3c00)];
    desk.write("cases.jsonl", cases.map(|(name, given)| copying(name, given, expected.clone()).to_string()).join("\n"));
    let report = desk.call(1, "check cases.jsonl").0;
    let starts: Vec<_> = report.lines().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(starts, ["FAILED low", "FAILED high", "1 passed, 2 failed, 0 unsupported"]);
    assert!(report.contains("expected [1.0, 2.0]"), "{report}");
}

#[test]
#[cfg(feature = "nv50")]
fn a_case_gets_its_subgroup_size_or_is_unsupported() {
    let desk = Desk::new("subgroups");
    let case = |size: u32| {
        let tgsi = "FRAG\nDCL SV[0], SUBGROUP_SIZE\nDCL OUT[0], COLOR\nMOV OUT[0], SV[0].xxxx\nEND\n";
        let runs = json!([{"expect": {"outputs": {"0": {"type": "u32", "words": [size]}}}}]);
        let tag = format!("subgroup-{size}");
        json!({"name": tag, "stage": "frag", "tgsi": tgsi, "needs": ["subgroup", tag], "runs": runs})
    };
    desk.write("cases.jsonl", format!("{}\n{}\n", case(32), case(64)));
    for flags in ["--wave 32", "--wave 64", "--target ir"] {
        assert_eq!(desk.call(0, &format!("check cases.jsonl {flags}")).0, "2 passed, 0 failed, 0 unsupported\n");
    }
    assert!(desk.call(0, "run cases.jsonl --case subgroup-32").0.contains("00000020"));
    let report = desk.call(0, "check cases.jsonl --target nva3").0;
    assert!(report.contains("UNSUPPORTED subgroup-64: the case needs subgroups of 64"), "{report}");
}

#[test]
fn a_case_that_looks_at_its_subgroup_has_it_to_itself() {
    let desk = Desk::new("alone");
    let case = |name: &str, needs: &[&str]| {
        let tgsi = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nREAD_FIRST OUT[0], IN[0]\nEND\n";
        let runs =
            json!([{"inputs": {"0": [7, 0, 0, 0]}, "expect": {"outputs": {"0": {"type": "u32", "words": [7]}}}}]);
        json!({"name": name, "stage": "frag", "tgsi": tgsi, "needs": needs, "runs": runs})
    };
    desk.write("cases.jsonl", format!("{}\n{}\n", case("tagged", &["subgroup"]), case("plain", &[])));
    let report = desk.call(1, "check cases.jsonl").0;
    assert!(report.starts_with("FAILED plain") && report.contains("1 passed, 1 failed"), "{report}");
}

#[test]
fn a_loop_that_cannot_end_is_told_from_a_long_one() {
    let desk = Desk::new("hang");
    let counting = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL TEMP[0]\nBGNLOOP\n\
                    UADD TEMP[0].x, TEMP[0].xxxx, IN[0].xxxx\nUSEQ TEMP[0].y, TEMP[0].xxxx, IN[0].yyyy\n\
                    UIF TEMP[0].yyyy\nBRK\nENDIF\nENDLOOP\nMOV OUT[0], TEMP[0].xxxx\nEND\n";
    desk.write("count.tgsi", counting);
    for engine in Engine::all() {
        let run =
            |status, step| desk.call(status, &format!("run count.tgsi --target {engine} --input 0={step},0x8000"));
        assert!(run(0, "1u").0.contains("00008000"), "{engine}");
        let message = run(1, "0").1;
        let cause = ": a runaway loop: it comes back here with nothing changed, so it never ends\n";
        let (place, line) = message.split_once(cause).expect(&message);
        assert!(place.contains(['`', '%']), "{engine}: {message}");
        let is_in_loop = (5..=11).any(|number| line.starts_with(&format!("    count.tgsi:{number}: ")));
        assert!(is_in_loop || !matches!(engine, Engine::Chip(_)), "{engine}: {message}");
    }
}

#[test]
fn the_interpreter_takes_the_size_of_a_patch_from_the_command_line() {
    let desk = Desk::new("patch-size");
    desk.write("size.tgsi", "TESS_EVAL\nPROPERTY TES_PRIM_MODE 7\nDCL SV[0], VERTICESIN\nDCL OUT[0], GENERIC[0]\nMOV OUT[0].x, SV[0].xxxx\nEND\n");
    for target in ["ir-front", "ir", "gfx1010"] {
        let out = desk.call(0, &format!("run size.tgsi --patch-vertices 5 --target {target}")).0;
        assert!(out.contains("00000005"), "{target}: {out}");
    }
}
