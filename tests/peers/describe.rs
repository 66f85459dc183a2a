//! Gives scripts/check-registers our descriptors. Each line of the input has a `target` and a `view` or a `sampler`, as
//! JSON, and each line of the output has the `words` and the `texture_words`, or an `error`. For an image
//! `levels` has the offset, the row pitch and the slice pitch of each level.

use std::io::stdin;

use anyhow::{Result, anyhow};
use kshade::api::{Descriptor, ImageLayout, Sampler, View};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Subject {
    target: String,
    view: Option<View>,
    #[serde(default)]
    sampler: Sampler,
}

fn main() -> Result<()> {
    for line in stdin().lines() {
        let Subject { target, view, sampler } = serde_json::from_str(&line?)?;
        let (target, mut descriptor) =
            (target.parse().map_err(|_| anyhow!("no target {target}"))?, Descriptor::default());
        let made = match view {
            Some(view) => kshade::describe(target, &view, &mut descriptor),
            None => kshade::describe_sampler(target, &sampler, &mut descriptor),
        };
        let mut layout = ImageLayout::default();
        if made.is_ok() && descriptor.view.is_image() && !descriptor.view.is_null() {
            kshade::lay_out_image(target, &descriptor.view, &mut layout)?;
        }
        let levels = layout.levels.map(|level| [level.offset, level.row_pitch.into(), level.slice_pitch]).concat();
        match made {
            Ok(()) => println!(
                "{}",
                json!({"words": descriptor.words, "texture_words": descriptor.texture_words, "levels": levels})
            ),
            Err(error) => println!("{}", json!({"error": error.to_string()})),
        }
    }
    Ok(())
}
