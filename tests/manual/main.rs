//! The manual says what is so: its commands print what it shows, its excerpts are in their files, and its links lead
//! somewhere. `scripts/test-tutorial` runs the steps that need the C library or a kernel.
#![cfg(all(unix, feature = "cli", feature = "spirv", feature = "tgsi", feature = "gfx10"))]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Alone on a line it stands for any lines, and at the end of one for the rest of it.
const ELLIPSIS: &str = "...";

fn pages() -> Vec<(PathBuf, String)> {
    let others = ["README.md", "CHANGELOG.md", "examples/drm/README.md", "examples/linux-module/README.md"];
    let paths = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path()).chain(others.map(PathBuf::from));
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Without their spacing.
fn lines(text: &str) -> Vec<String> {
    text.trim().lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

fn is_shown_by(actual: &[String], shown: &[String]) -> bool {
    let Some((wanted, shown)) = shown.split_first() else { return actual.is_empty() };
    if wanted == ELLIPSIS {
        return (0..=actual.len()).any(|skipped| is_shown_by(&actual[skipped..], shown));
    }
    actual.split_first().is_some_and(|(line, actual)| {
        wanted.strip_suffix(ELLIPSIS).map_or(line == wanted, |start| line.starts_with(start))
            && is_shown_by(actual, shown)
    })
}

#[test]
fn only_an_ellipsis_leaves_something_out() {
    let shows = |shown| is_shown_by(&lines("one\n  two  words\nthree"), &lines(shown));
    assert!(["one\ntwo words\nthree", "...\ntwo ...\n...", "one\n...\ntwo words\nthree\n..."].into_iter().all(shows));
    assert!(!["one\nthree", "one\ntwo words", "...\ntwo\n...", "...\nthree\n...\none"].into_iter().any(shows));
}

#[test]
fn the_commands_print_what_is_shown() {
    let folder = Path::new(env!("CARGO_BIN_EXE_kshade")).parent().unwrap();
    let search_path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    for path in ["docs/tutorial.md", "docs/architecture.md"] {
        let page = fs::read_to_string(path).unwrap();
        let sessions = blocks(&page).filter(|&(language, _)| language == "console");
        let sessions = String::from_iter(sessions.flat_map(|(_, text)| ["\n", text]));
        let steps = sessions.split("\n$ ").map(|step| step.split_once('\n').unwrap_or((step, "")));
        let quick = Vec::from_iter(steps.filter(|(line, _)| line.starts_with("kshade ") || line.starts_with("cat ")));
        assert!(!quick.is_empty(), "{path}");
        for (line, shown) in quick {
            let output = Command::new("sh").args(["-c", &format!("{line} 2>&1")]).env("PATH", &search_path).output();
            let (status, printed) = output.map(|it| (it.status, String::from_utf8(it.stdout).unwrap())).unwrap();
            assert!(status.success() && is_shown_by(&lines(&printed), &lines(shown)), "{path}: {line}\n{printed}");
        }
    }
}

/// An excerpt starts with a comment that is only the path of its file.
#[test]
fn each_excerpt_is_in_its_file() {
    let mut checked = 0;
    for (path, page) in pages() {
        for (heading, excerpt) in blocks(&page).filter_map(|(_, text)| text.split_once('\n')) {
            let (["//", file] | ["/*", file, "*/"]) = Vec::from_iter(heading.split_whitespace())[..] else { continue };
            let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{path:?}: {file}: {error}"));
            let shown = lines(&format!("{ELLIPSIS}\n{}\n{ELLIPSIS}", excerpt.trim()));
            assert!(is_shown_by(&lines(&source), &shown), "{path:?}: {file} does not have\n{excerpt}");
            checked += 1;
        }
    }
    assert!(checked > 0);
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn each_link_leads_somewhere() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let prose = String::from_iter(page.split('`').step_by(2));
        for link in prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_section = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == section)
            };
            let is_there =
                if section.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_section) };
            if !is_there && !link.starts_with("https://") {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
