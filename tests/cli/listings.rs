//! Listings, source lines, traces, and the other things that a person reads.

use std::io::Write;
use std::process::Stdio;

use kshade::internals::sim::check::Engine;

use crate::desk::Desk;

const FAMILIES: &[&str] = &[
    "gfx1010",
    #[cfg(feature = "ir3")]
    "a630",
    #[cfg(feature = "nv50")]
    "nva3",
];
/// `examples/shaders/mandelbrot.frag`, by `glslangValidator -V` with `-g` and with `-gVS`.
const WITH_LINES: &[u8] = include_bytes!("shaders/with-lines.frag.spv");
const WITH_DEBUG_INFO: &[u8] = include_bytes!("shaders/with-debug-info.frag.spv");

fn instructions(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter(|line| !line.starts_with(';') && !line.ends_with(':'))
}

/// The heading above the first instruction that has `mnemonic`.
fn heading_of<'l>(listing: &'l str, mnemonic: &str) -> &'l str {
    let before = listing.lines().take_while(|line| line.starts_with(';') || !line.contains(mnemonic));
    assert!(instructions(listing).any(|line| line.contains(mnemonic)), "{mnemonic} is not in:\n{listing}");
    before.filter(|line| line.starts_with(';')).last().unwrap()
}

fn number_after(line: &str, word: &str) -> Option<u32> {
    line.split_once(word)?.1.trim_start().split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

#[test]
fn a_loop_goes_back_to_a_label() {
    let desk = Desk::new("labels");
    for target in FAMILIES {
        let listing = desk.call(0, &format!("compile mandelbrot.frag.spv --target {target}")).0;
        let lines: Vec<_> = listing.lines().collect();
        let goes_back = |(at, line): (usize, &&str)| {
            line.strip_suffix(':').is_some_and(|label| lines[at..].iter().any(|later| later.ends_with(label)))
        };
        assert!(lines.iter().enumerate().any(goes_back), "{listing}");
        let result = desk.json(&format!("mandelbrot.frag.spv --target {target}"));
        for figure in ["instructions", "cycles", "registers"] {
            assert!(lines[..3].concat().contains(&format!(" {figure} {}", result[figure])), "{listing}");
        }
    }
}

#[test]
fn addresses_and_encodings_are_those_of_the_upload() {
    let desk = Desk::new("encodings");
    for target in FAMILIES {
        let arguments = format!("mandelbrot.frag.spv --target {target}");
        let (result, mut words) = (desk.json(&arguments), Vec::new());
        for line in instructions(&desk.call(0, &format!("compile {arguments} --show addresses,encodings")).0) {
            let mut notes = line.split_once(" ; 0x").unwrap().1.split_whitespace();
            assert_eq!(usize::from_str_radix(notes.next().unwrap(), 16), Ok(4 * words.len()));
            words.extend(notes.map(|word| u32::from_str_radix(word, 16).unwrap()));
        }
        assert_eq!(result["code_bytes"], 4 * words.len());
        assert_eq!(result["upload"].as_array().unwrap()[..words.len()], words[..]);
    }
}

#[test]
fn the_values_that_a_loop_carries_are_live_in_all_of_it() {
    let desk = Desk::new("live");
    for target in FAMILIES {
        let arguments = format!("mandelbrot.frag.spv --target {target}");
        let listing = desk.call(0, &format!("compile {arguments} --show live")).0;
        let live = |text: &str| instructions(text).map(|line| number_after(line, "live").unwrap()).collect::<Vec<_>>();
        let top = listing.lines().find(|line| {
            line.strip_suffix(':')
                .is_some_and(|label| listing.split_once(*line).unwrap().1.contains(&format!("{label} ")))
        });
        let (top, rest) = top.map(|top| (&top[..top.len() - 1], listing.split_once(top).unwrap().1)).unwrap();
        let body: Vec<_> = rest.lines().skip(1).take_while(|line| !line.contains(&format!("{top} "))).collect();
        // Both parts of c, and the count, at the least.
        assert!(live(&body.join("\n")).iter().all(|&count| count >= 3), "{listing}");
        let footprint = desk.json(&arguments)["registers"].as_u64().unwrap() as u32;
        assert!((5..=footprint).contains(live(&listing).iter().max().unwrap()), "{listing}");
    }
}

#[test]
fn the_longest_stall_waits_for_the_sample() {
    let desk = Desk::new("stalls");
    for (target, sample) in FAMILIES.iter().zip(["image_sample", "sam ", "tex"]) {
        let listing = desk.call(0, &format!("compile sprite.frag.spv --target {target} --no-prefetch --show stalls")).0;
        let stalls = instructions(&listing).map(|line| number_after(line, "; stall"));
        let (longest, at) = stalls.zip(0..).max().unwrap();
        assert!(longest > Some(40), "{listing}");
        assert!(instructions(&listing).take(at).any(|line| line.contains(sample)), "{listing}");
    }
}

#[test]
fn each_kind_of_source_names_its_lines() {
    let desk = Desk::new("lines");
    desk.write("lines.spv", WITH_LINES);
    desk.write("info.spv", WITH_DEBUG_INFO);
    let text = String::from_utf8(desk.read("rings.tgsi")).unwrap();
    desk.write("windows.tgsi", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    for (target, root) in FAMILIES.iter().zip(["v_sqrt", "sqrt", "rsqrt"]) {
        let listing = |file| desk.call(0, &format!("compile {file} --target {target} --show source")).0;
        for file in ["lines.spv", "info.spv"] {
            let line =
                "; mandelbrot.frag:17: float heat = rounds == ROUNDS ? 0.0 : sqrt(float(rounds) / float(ROUNDS));";
            assert_eq!(heading_of(&listing(file), root), line);
        }
        assert!(heading_of(&listing("mandelbrot.frag.spv"), root).starts_with("; mandelbrot.frag.spv: word "));
        for file in ["rings.tgsi", "windows.tgsi"] {
            assert_eq!(heading_of(&listing(file), "cos"), format!("; {file}:10: 4: COS TEMP[0].x, TEMP[0].xxxx"));
        }
    }
}

#[test]
fn a_source_map_changes_no_code() {
    let desk = Desk::new("map");
    for target in FAMILIES {
        for file in ["mandelbrot.frag.spv", "histogram.comp.spv", "rings.tgsi"] {
            let [plain, mapped] =
                ["", " --source-map"].map(|flag| desk.json(&format!("{file} --target {target}{flag}")));
            assert_eq!((&plain["upload"], &plain["relocations"]), (&mapped["upload"], &mapped["relocations"]));
            assert_eq!(plain["source_map"], serde_json::json!([]));
            let offsets = mapped["source_map"].as_array().unwrap().iter().map(|it| it["code_offset"].as_u64().unwrap());
            let offsets: Vec<_> = offsets.chain(mapped["code_bytes"].as_u64()).collect();
            assert!(offsets.len() > 3 && offsets.is_sorted_by(|one, next| one < next), "{offsets:?}");
        }
    }
}

#[test]
fn an_error_in_spirv_shows_the_line_of_its_source() {
    const OP_DOT: u32 = 5 << 16 | 148;
    const UNKNOWN: u32 = 5 << 16 | 0xfff0;
    let desk = Desk::new("error-line");
    for module in [WITH_LINES, WITH_DEBUG_INFO] {
        let words = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        desk.write(
            "bad.spv",
            Vec::from_iter(words.flat_map(|it| if it == OP_DOT { UNKNOWN } else { it }.to_le_bytes())),
        );
        let message = desk.call(1, "compile bad.spv").1;
        assert!(message.ends_with("mandelbrot.frag:13: while (rounds < ROUNDS && dot(z, z) < 4.0) {\n"), "{message}");
    }
}

#[test]
fn text_in_a_module_cannot_end_its_comment() {
    let desk = Desk::new("hostile-text");
    let at = WITH_LINES.windows(10).position(|bytes| bytes == b"mandelbrot").unwrap();
    desk.write("odd.spv", [&WITH_LINES[..at], b"\ns_trap 1\x1b", &WITH_LINES[at + 10..]].concat());
    let listing = desk.call(0, "compile odd.spv --show source").0;
    assert!(listing.contains(";  s_trap 1 .frag:17") && !instructions(&listing).any(|line| line.contains("s_trap")));
}

#[test]
fn a_trace_shows_what_one_lane_computes() {
    let desk = Desk::new("trace");
    desk.write(
        "square.tgsi",
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 128\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]\nDCL TEMP[0]\nIMM[0] UINT32 {4, 0, 0, 0}\n\
         UMUL TEMP[0].x, SV[0].xxxx, SV[0].xxxx\nUMUL TEMP[0].y, SV[0].xxxx, IMM[0].xxxx\n\
         STORE BUFFER[0].x, TEMP[0].yyyy, TEMP[0].xxxx\nEND\n",
    );
    for target in FAMILIES {
        let call = |status, lane| {
            desk.call(status, &format!("run square.tgsi --target {target} --buffer BUFFER[0]=0u --trace {lane}"))
        };
        let trace = call(0, 101).0;
        assert!(heading_of(&trace, "(10201)").starts_with("; square.tgsi:7: UMUL"), "{trace}");
        let pixel = desk.call(0, &format!("run rings.tgsi --target {target} --input 0=0.25,0.5 --trace")).0;
        assert!(pixel.contains("(0.0625)") && !pixel.contains("lane off"), "{pixel}");
        assert!(call(2, 128).1.contains("no such lane"));
    }
}

/// GFX10 merges the two stages, and a6xx chains them.
#[cfg(all(feature = "geometry", feature = "ir3"))]
#[test]
fn a_trace_and_a_failure_name_the_lines_of_both_stages() {
    let desk = Desk::new("two-stages");
    desk.write("first.tgsi", "VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[0]\nUMUL OUT[0].x, IN[0].xxxx, IN[0].xxxx\nEND\n");
    let second = |body: &str| {
        let text = format!(
            "GEOM\nPROPERTY GS_INPUT_PRIMITIVE POINTS\nPROPERTY GS_OUTPUT_PRIMITIVE POINTS\nPROPERTY GS_MAX_OUTPUT_VERTICES 1
            DCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]\nIMM[0] UINT32 {{0, 5, 0, 0}}
            {body}\nEMIT IMM[0].xxxx\nEND\n"
        );
        desk.write("second.tgsi", text);
    };
    for target in ["gfx1010", "a630"] {
        let shaders = format!("second.tgsi --prev first.tgsi --target {target}");
        second("UADD OUT[0].x, IN[0][0].xxxx, IMM[0].yyyy");
        let trace = desk.call(0, &format!("run {shaders} --input 0=101u --trace")).0;
        assert!(heading_of(&trace, "(10201)").starts_with("; first.tgsi:4: UMUL"), "{trace}");
        assert!(heading_of(&trace, "(10206)").starts_with("; second.tgsi:9: UADD"), "{trace}");
        let listing = desk.call(0, &format!("compile {shaders}")).0;
        assert_eq!(listing.contains("\n; the second program\n"), target == "a630", "{listing}");

        second("MOV TEMP[0].x, IN[0][0].xxxx\nBGNLOOP\nUMUL TEMP[0].x, TEMP[0].xxxx, TEMP[0].xxxx\nAND TEMP[0].y, TEMP[0].xxxx, IMM[0].yyyy
            UIF TEMP[0].yyyy\nELSE\nBRK\nENDIF\nENDLOOP\nMOV OUT[0].x, TEMP[0].xxxx");
        let message = desk.call(1, &format!("run {shaders} --input 0=101u")).1;
        assert!(message.contains("\n    second.tgsi:"), "{message}");
    }
}

#[test]
fn a_traced_branch_names_the_address_that_it_goes_to() {
    let desk = Desk::new("traced-branch");
    desk.write(
        "halve.tgsi",
        "VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]\nIMM[0] UINT32 {1, 0, 0, 0}\nMOV TEMP[0], IN[0]\nBGNLOOP
        USHR TEMP[0].x, TEMP[0].xxxx, IMM[0].xxxx\nUIF TEMP[0].xxxx\nELSE\nBRK\nENDIF\nENDLOOP\nMOV OUT[0], TEMP[0]\nEND\n",
    );
    for target in FAMILIES {
        let trace = desk.call(0, &format!("run halve.tgsi --target {target} --input 0=8u --trace")).0;
        let steps = Vec::from_iter(trace.lines().filter_map(|line| line.strip_prefix("0x")?.split_once(' ')));
        let back = steps.windows(2).find(|pair| pair[1].0 < pair[0].0).expect("the loop goes round");
        assert!(back[0].1.contains(&format!("0x{}", back[1].0)), "{trace}");
    }
}

#[test]
fn a_dash_is_standard_input() {
    let desk = Desk::new("stdin");
    let piped = |arguments: &str, input: &[u8]| {
        let mut child = desk
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    };
    let module = desk.read("sprite.vert.spv");
    let listing = desk.call(0, "compile sprite.vert.spv").0.replace("sprite.vert.spv", "stdin");
    assert_eq!(piped("compile -", &module).stdout, listing.as_bytes());
    assert!(piped("pipeline - sprite.frag.spv", &module).status.success());
    assert!(String::from_utf8(piped("pipeline - -", &module).stderr).unwrap().contains("only one file can be `-`"));
}

#[test]
fn stats_takes_several_targets() {
    let desk = Desk::new("targets");
    let table = desk.call(0, "stats rings.tgsi sprite.frag.spv --target gfx1010,gfx1030").0;
    let ends: Vec<_> = table.lines().map(|line| line.rsplit('\t').next().unwrap()).collect();
    assert_eq!(ends, ["target", "gfx1010", "gfx1030", "gfx1010", "gfx1030"]);
    let scalars = desk.json("mandelbrot.frag.spv")["scalar_registers"].as_u64();
    assert!(scalars.is_some_and(|count| (3..16).contains(&count)), "VCC counts as two: {scalars:?}");
    desk.write("before", &table);
    desk.write("after", table.trim_end().rsplit_once('\n').unwrap().0);
    assert!(desk.call(0, "stats --compare before after").0.contains("LOST: sprite.frag.spv on gfx1030\n"));
}

#[test]
fn the_command_says_what_a_driver_must_grant() {
    let desk = Desk::new("grants");
    desk.write(
        "array.tgsi",
        "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL TEMP[0..199], ARRAY(1)\nDCL ADDR[0]\nUARL ADDR[0].x, IN[0].xxxx\n\
         MOV TEMP[ADDR[0].x](1), IN[0]\nUARL ADDR[0].x, IN[0].yyyy\nMOV OUT[0], TEMP[ADDR[0].x](1)\nEND\n",
    );
    let note = desk.call(0, "compile array.tgsi").1;
    let bytes = number_after(&note, "grants.scratch_bytes to").unwrap();
    assert_eq!(desk.json("array.tgsi")["grants"]["scratch_bytes"], bytes);
    assert_eq!(
        desk.call(0, &format!("compile array.tgsi --max-scratch {bytes}")),
        (desk.call(0, "compile array.tgsi").0, "".into())
    );
    assert_eq!(desk.call(0, "compile rings.tgsi").1, "");
}

#[test]
fn json_names_each_register_and_its_fields() {
    let desk = Desk::new("register-names");
    let writes = |arguments: String| {
        let json: serde_json::Value = serde_json::from_str(&desk.call(0, &format!("pipeline {arguments}")).0).unwrap();
        json["register_writes"].as_array().unwrap().clone()
    };
    // The workgroup has 64 threads.
    let widths = [
        ("COMPUTE_NUM_THREAD_X", "NUM_THREAD_FULL", 64),
        ("HLSQ_CS_NDRANGE_0", "LOCALSIZEX", 63),
        ("BLOCKDIM_XY", "X", 64),
    ];
    for (target, (register, field, value)) in FAMILIES.iter().zip(widths) {
        let all = writes(format!("histogram.comp.spv --target {target}"));
        assert_eq!(all.iter().find(|write| write["name"] == register).unwrap()["fields"][field], value);
    }
    for engine in Engine::all() {
        let Engine::Chip(target) = engine else { continue };
        let dispatch = (target != kshade::Target::A330).then_some("scale.tgsi");
        for files in ["sprite.vert.spv sprite.frag.spv"].into_iter().chain(dispatch) {
            let unnamed =
                writes(format!("{files} --target {target}")).into_iter().find(|write| write["name"].is_null());
            assert_eq!(unnamed, None, "src/sim/names lacks a register of {target}");
        }
    }
}
