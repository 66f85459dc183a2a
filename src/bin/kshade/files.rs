//! Reads shaders, says where in them an error is, and writes results whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use kshade::internals::front::MAX_SOURCE_BYTES;
use kshade::internals::sim::case::Case;
use kshade::{Error, Position, Source};

use crate::{ShaderFault, advice};

/// The letters of a source line that an error shows, on each side of its column.
const EXCERPT_REACH: usize = 100;

pub struct ShaderFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The path that stands for standard input, or output.
const STANDARD_STREAM: &str = "-";

pub fn name_of(path: &Path) -> String {
    if path == STANDARD_STREAM { "stdin".into() } else { path.display().to_string() }
}

fn open(path: &Path) -> std::io::Result<Box<dyn Read>> {
    static IS_INPUT_TAKEN: AtomicBool = AtomicBool::new(false);
    match path == STANDARD_STREAM {
        false => Ok(Box::new(File::open(path)?)),
        true if IS_INPUT_TAKEN.swap(true, Ordering::Relaxed) => Err(std::io::Error::other("only one file can be `-`")),
        true => Ok(Box::new(std::io::stdin())),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let text =
        open(path).and_then(std::io::read_to_string).with_context(|| format!("cannot read {}", name_of(path)))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub fn read_cases(path: &Path) -> Result<Vec<Case>> {
    Case::parse_lines(&read_text(path)?).with_context(|| format!("cannot read the cases of {}", name_of(path)))
}

/// A control character would end a comment, move a caret or command the terminal, so it becomes a space.
pub fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

impl ShaderFile {
    /// Reads no more than the compiler needs in order to refuse a file that is too long.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        open(path)
            .and_then(|file| file.take(u64::from(MAX_SOURCE_BYTES) + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", name_of(path)))?;
        Ok(Self { name: name_of(path), bytes })
    }

    pub fn source(&self) -> Source<'_> {
        Source { bytes: &self.bytes, ..Source::default() }
    }

    /// Lays a failure to compile or run at this file's door, with advice or else the line of text that it names.
    pub fn blame(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        let error = error.into();
        let detail = error.downcast_ref().and_then(|error| advice::on(self, error).or_else(|| self.excerpt(error)));
        let detail = detail.map(|detail| format!("\n    {detail}")).unwrap_or_default();
        let message = format!("{}: {error:#}{detail}", self.name);
        if crate::is_wrong_request(&error) { anyhow!(message) } else { ShaderFault(message).into() }
    }

    fn excerpt(&self, error: &Error) -> Option<String> {
        let found = kshade::locate(&self.bytes, error.position);
        if error.position.word != 0 {
            return (found.line != 0).then(|| self.describe(error.position));
        }
        let column = found.column.checked_sub(1)? as usize;
        let skipped = column.saturating_sub(EXCERPT_REACH);
        let line = found.text.of(&self.bytes);
        if line.contains(&0) && str::from_utf8(line).is_err() {
            return None;
        }
        let shown: String = printable(line).chars().skip(skipped).take(2 * EXCERPT_REACH).collect();
        (found.text.offset != 0 || !shown.is_empty()).then(|| format!("{shown}\n    {}^", " ".repeat(column - skipped)))
    }

    /// The file and the line at `position`, with the text if that is known. Failing those, the word or the call.
    pub fn describe(&self, position: Position) -> String {
        let found = kshade::locate(&self.bytes, position);
        let file = printable(if found.file.bytes == 0 { self.name.as_bytes() } else { found.file.of(&self.bytes) });
        let text: String = printable(found.text.of(&self.bytes)).trim().chars().take(2 * EXCERPT_REACH).collect();
        match found.line {
            0 if position.word == 0 => format!("{file}: call {}", position.line),
            0 => format!("{file}: word {}", position.word),
            line if text.is_empty() => format!("{file}:{line}"),
            line => format!("{file}:{line}: {text}"),
        }
    }
}

/// Reads the file that an option names.
pub fn json<T: serde::de::DeserializeOwned>(path: &str) -> Result<T, String> {
    let text = read_text(path.as_ref()).map_err(|error| error.root_cause().to_string())?;
    serde_json::from_str(&text).map_err(|error| error.to_string())
}

/// Writes to `path`, or else to standard output. It refuses to replace one of `inputs`.
pub fn write(path: Option<&Path>, bytes: &[u8], inputs: &[&Path]) -> Result<()> {
    let Some(path) = path.filter(|&path| path != STANDARD_STREAM) else {
        let mut out = std::io::stdout().lock();
        return Ok(out.write_all(bytes).and_then(|()| out.flush())?);
    };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    ensure!(!inputs.iter().any(|&input| real(input) == real(path)), "{} is an input too", path.display());
    let is_device = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    let written = if is_device { fs::write(path, bytes) } else { replace(&real(path), bytes) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// The old file stays until the new one is complete, and passes its mode on.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let draft: PathBuf = path.with_file_name(format!(".kshade-{}", std::process::id()));
    let mut file = File::create_new(&draft)?;
    let mut finish = || {
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        fs::rename(&draft, path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))
}
