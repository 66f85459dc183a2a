//! Compiles the stages of a draw, merged as each chip wants them.

use kshade::api::{Feedback, Grants, State};
use kshade::host::Binary;
use kshade::internals::sim::check;
use kshade::{Request, Source, Target};

/// `texts` are TGSI in their order. The table is for the last stage before the rasteriser.
pub fn compile_chain(target: Target, texts: &[&str], state: State, table: Option<&Feedback>) -> Vec<Binary> {
    let takes_previous =
        |text: &str| text.starts_with("TESS_CTRL") || text.starts_with("GEOM") && target.merges_geometry();
    let source = |index: usize| Source { bytes: texts[index].as_bytes(), ..Source::default() };
    let capturing = texts.iter().rposition(|text| !text.starts_with("FRAG"));
    let compile = |index: usize| {
        let (previous, feedback) =
            (takes_previous(texts[index]).then(|| source(index - 1)), table.filter(|_| Some(index) == capturing));
        let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
        let request =
            Request { target, source: source(index), previous, state, feedback, grants, ..Request::default() };
        check::compile_validated(request).unwrap_or_else(|error| panic!("{target}: {error:#}\n{}", texts[index]))
    };
    (0..texts.len())
        .filter(|&index| !texts.get(index + 1).is_some_and(|next| takes_previous(next)))
        .map(compile)
        .collect()
}
