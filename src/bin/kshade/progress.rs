//! Progress through many shaders. It is drawn only if standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    ProgressBar::new(count as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}
