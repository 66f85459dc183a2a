//! `kshade stats --compare`: what changed between two runs, in the manner of Mesa's shader-db.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::files::{name_of, read_text};
use crate::stats::COLUMNS;

/// Every table has so many of the columns. The others were added later.
const REQUIRED_COLUMNS: usize = 11;
/// The shader's name, stage and status come before the figures, and the target after them.
const FIGURES: &[&str] = COLUMNS.as_slice().split_at(COLUMNS.len() - 1).0.split_at(3).1;

/// For each shader, its figures by their columns, if it compiled.
type Run = BTreeMap<String, Option<BTreeMap<&'static str, f64>>>;

struct Table {
    run: Run,
    columns: BTreeMap<String, usize>,
    /// If so, each shader's name ends with its target.
    has_several_targets: bool,
}

fn read(path: &Path) -> Result<Table> {
    let (text, name) = (read_text(path)?.replace("\r\n", "\n"), name_of(path));
    let lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, line)| !line.trim().is_empty());
    let mut rows = lines.map(|(number, line)| (number, line.trim_end().split('\t').collect::<Vec<_>>()));
    let header = rows.next().unwrap_or_default().1;
    let columns: BTreeMap<_, _> = header.iter().map(|title| title.trim().to_lowercase()).zip(0..).collect();
    if let Some(missing) = COLUMNS[..REQUIRED_COLUMNS].iter().find(|&&column| !columns.contains_key(column)) {
        bail!("{name} does not start with the header that `kshade stats` prints: no tab-separated `{missing}`");
    }
    let cell = |cells: &[&str], column: &str| Some(cells.get(*columns.get(column)?)?.to_string());
    let targets: BTreeSet<_> = rows.clone().filter_map(|(_, cells)| cell(&cells, "target")).collect();
    let (mut run, has_several_targets) = (Run::new(), targets.len() > 1);
    for (number, cells) in rows {
        let required =
            |column| cell(&cells, column).with_context(|| format!("{name}:{number}: the row has no {column}"));
        let figure = |&column: &&'static str| {
            let text = required(column)?;
            let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite());
            Ok((column, value.with_context(|| format!("{name}:{number}: `{text}` is not a number"))?))
        };
        ensure!(cells.len() <= header.len(), "{name}:{number}: the row has more cells than the header");
        let present = FIGURES.iter().filter(|&&column| columns.contains_key(column));
        let figures = (required("status")?.trim() == "ok").then(|| present.map(figure).collect::<Result<_>>());
        let shader = match has_several_targets {
            true => format!("{} on {}", required("shader")?, required("target")?),
            false => required("shader")?,
        };
        ensure!(
            run.insert(shader.clone(), figures.transpose()?).is_none(),
            "{name}:{number}: {shader} is listed twice"
        );
    }
    Ok(Table { run, columns, has_several_targets })
}

fn change(before: f64, after: f64) -> String {
    let percent = if before == 0.0 { String::new() } else { format!(" ({:+.2}%)", 100.0 * (after / before - 1.0)) };
    format!("{before:.0} -> {after:.0}{percent}")
}

pub fn compare(before: &Path, after: &Path) -> Result<String> {
    let (before, after) = (read(before)?, read(after)?);
    ensure!(before.has_several_targets == after.has_several_targets, "only one of the tables has several targets");
    let is_shared = |column: &&str| [&before, &after].iter().all(|table| table.columns.contains_key(*column));
    let columns: Vec<_> = FIGURES.iter().copied().filter(is_shared).collect();
    let (before, after, mut out) = (before.run, after.run, String::new());
    let figures = |run: &'_ Run, name: &String| run.get(name).cloned().flatten();
    let both: Vec<_> =
        before.keys().filter_map(|name| Some((name, figures(&before, name)?, figures(&after, name)?))).collect();
    let mut totals = String::new();
    for column in columns {
        let rows = both.iter().map(|(name, before, after)| (name, before[column], after[column]));
        let total =
            |rows: &[(_, f64, f64)]| change(rows.iter().map(|row| row.1).sum(), rows.iter().map(|row| row.2).sum());
        writeln!(totals, "total {column}: {}", total(&rows.clone().collect::<Vec<_>>()))?;
        let affected: Vec<_> = rows.filter(|(_, before, after)| before != after).collect();
        // Times always differ, and the arena is the compiler's cost rather than the shader's.
        if affected.is_empty() || matches!(column, "cpu_us" | "arena_bytes") {
            continue;
        }
        let (helped, hurt): (Vec<_>, Vec<_>) =
            affected.iter().partition(|(_, before, after)| (after > before) == (column == "waves"));
        for (verdict, rows) in [("helped", &helped), ("HURT", &hurt)] {
            rows.iter().try_for_each(|&(name, before, after)| {
                writeln!(out, "{column} {verdict}: {name}: {}", change(before, after))
            })?;
        }
        writeln!(
            totals,
            "    in affected shaders: {}; helped {}, hurt {}",
            total(&affected),
            helped.len(),
            hurt.len()
        )?;
    }
    for (verdict, has, lacks) in [("LOST", &before, &after), ("GAINED", &after, &before)] {
        let names: Vec<_> =
            has.keys().filter(|name| figures(has, name).is_some() && figures(lacks, name).is_none()).collect();
        names.iter().try_for_each(|name| writeln!(out, "{verdict}: {name}"))?;
        writeln!(totals, "{}: {}", verdict.to_lowercase(), names.len())?;
    }
    let gap = if out.is_empty() { "" } else { "\n" };
    Ok(format!("{out}{gap}{} shaders compile in both runs\n{totals}", both.len()))
}
