//! What the command can add to the library's fixed messages: the tool that a file is for, and the entry points that it has.

use kshade::internals::front::Language;
use kshade::{Error, ErrorCode, Request, host};

use crate::files::{ShaderFile, printable};
use crate::request::stage_name;
use crate::words::choices;

/// How a line starts in a text that is easily taken for a source, and what to do with that text.
const OTHER_TEXTS: [(&str, &str); 3] = [
    ("#version", "this is GLSL; `glslangValidator -V` or `glslc` makes SPIR-V of it"),
    ("; SPIR-V", "this is SPIR-V assembly; `spirv-as` makes the binary of it"),
    ("{\"", "if this is a file of cases, `compile` and `run` take one of them by --case NAME"),
];

pub fn on(file: &ShaderFile, error: &Error) -> Option<String> {
    match (Language::of(&file.bytes), error.code) {
        (Language::Tgsi, ErrorCode::InvalidSource) => {
            let text = String::from_utf8_lossy(&file.bytes);
            let advice = |line: &str| OTHER_TEXTS.iter().find(|(start, _)| line.starts_with(start));
            text.trim_start_matches('\u{feff}').lines().find_map(advice).map(|&(_, advice)| advice.into())
        }
        (Language::Spirv, ErrorCode::InvalidRequest) if error.cause.contains("entry point") => {
            let found = host::reflect(&Request { source: file.source(), ..Request::default() }).ok()?;
            let names =
                found.entry_points.iter().map(|it| format!("{} ({})", printable(it.name()), stage_name(it.stage)));
            Some(format!("the module has {}", choices(names)))
        }
        _ => None,
    }
}
