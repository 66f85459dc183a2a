//! `kshade stats --compare`: what changed between two runs, in the manner of Mesa's shader-db.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::files::{name_of, read_text};
use crate::stats::COLUMNS;

/// The first version of the table ends after so many columns. Later ones only add to it.
const FIRST_VERSION_COLUMNS: usize = 11;
/// The shader's name, stage and status come before the figures, and the target after them.
const FIRST_FIGURE: usize = 3;
const TARGET: usize = COLUMNS.len() - 1;

/// For each shader, its figures if it compiled.
type Run = BTreeMap<String, Option<Vec<f64>>>;

struct Table {
    run: Run,
    figures: &'static [&'static str],
    /// If so, each shader's name ends with its target.
    has_several_targets: bool,
}

fn read(path: &Path) -> Result<Table> {
    let (text, name) = (read_text(path)?, name_of(path));
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let mut rows = lines.map(|(number, line)| (number, line.trim_end().split('\t').collect::<Vec<_>>()));
    let header = rows.next().unwrap_or_default().1;
    let is_known = header == COLUMNS || header == COLUMNS[..FIRST_VERSION_COLUMNS];
    ensure!(is_known, "{name} does not start with the header that `kshade stats` prints");
    let figures = &COLUMNS[FIRST_FIGURE..header.len().min(TARGET)];
    let targets: BTreeSet<_> = rows.clone().filter_map(|(_, cells)| cells.get(TARGET).copied()).collect();
    let (mut run, has_several_targets) = (Run::new(), targets.len() > 1);
    for (number, cells) in rows {
        let place = || format!("{name}:{number}");
        let is_ok = *cells.get(2).with_context(|| format!("{}: the row has no status", place()))? == "ok";
        ensure!(!is_ok || cells.len() == header.len(), "{}: the row does not have {} cells", place(), header.len());
        let figure = |cell: &&str| cell.parse().with_context(|| format!("{}: `{cell}` is not a number", place()));
        let figures = is_ok.then(|| cells[FIRST_FIGURE..][..figures.len()].iter().map(figure).collect()).transpose()?;
        let shader = match cells.get(TARGET) {
            Some(target) if has_several_targets => format!("{} on {target}", cells[0]),
            _ => cells[0].into(),
        };
        ensure!(run.insert(shader.clone(), figures).is_none(), "{}: {shader} is listed twice", place());
    }
    Ok(Table { run, figures, has_several_targets })
}

fn change(before: f64, after: f64) -> String {
    let percent = if before == 0.0 { String::new() } else { format!(" ({:+.2}%)", 100.0 * (after / before - 1.0)) };
    format!("{before:.0} -> {after:.0}{percent}")
}

pub fn compare(before: &Path, after: &Path) -> Result<String> {
    let (before, after) = (read(before)?, read(after)?);
    ensure!(before.has_several_targets == after.has_several_targets, "only one of the tables has several targets");
    let columns = &before.figures[..before.figures.len().min(after.figures.len())];
    let (before, after, mut out) = (before.run, after.run, String::new());
    let figures = |run: &'_ Run, name: &String| run.get(name).cloned().flatten();
    let both: Vec<_> =
        before.keys().filter_map(|name| Some((name, figures(&before, name)?, figures(&after, name)?))).collect();
    let mut totals = String::new();
    for (index, &column) in columns.iter().enumerate() {
        let rows = both.iter().map(|(name, before, after)| (name, before[index], after[index]));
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
