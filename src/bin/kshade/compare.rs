//! `kshade stats --compare`: what changed between two runs, in the manner of Mesa's shader-db.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::stats::COLUMNS;

/// The columns of figures. The first three are the shader's name, stage and status.
const FIGURES: &[&str] = COLUMNS.as_slice().split_at(3).1;

/// For each shader, its figures if it compiled.
type Run = BTreeMap<String, Option<Vec<f64>>>;

fn read(path: &Path) -> Result<Run> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let has_header = lines.next().is_some_and(|(_, header)| header.trim_end().split('\t').eq(COLUMNS));
    ensure!(has_header, "{} does not start with the header that `kshade stats` prints", path.display());
    let mut run = Run::new();
    for (number, line) in lines {
        let place = || format!("{}:{number}", path.display());
        let cells: Vec<_> = line.trim_end().split('\t').collect();
        let is_ok = *cells.get(2).with_context(|| format!("{}: the row has no status", place()))? == "ok";
        ensure!(!is_ok || cells.len() == COLUMNS.len(), "{}: the row does not have {} cells", place(), COLUMNS.len());
        let figure = |cell: &&str| cell.parse().with_context(|| format!("{}: `{cell}` is not a number", place()));
        let figures = is_ok.then(|| cells[3..].iter().map(figure).collect()).transpose()?;
        ensure!(run.insert(cells[0].into(), figures).is_none(), "{}: {} is listed twice", place(), cells[0]);
    }
    Ok(run)
}

fn change(before: f64, after: f64) -> String {
    let percent = if before == 0.0 { String::new() } else { format!(" ({:+.2}%)", 100.0 * (after / before - 1.0)) };
    format!("{before:.0} -> {after:.0}{percent}")
}

pub fn compare(before: &Path, after: &Path) -> Result<String> {
    let (before, after, mut out) = (read(before)?, read(after)?, String::new());
    let figures = |run: &'_ Run, name: &String| run.get(name).cloned().flatten();
    let both: Vec<_> =
        before.keys().filter_map(|name| Some((name, figures(&before, name)?, figures(&after, name)?))).collect();
    let mut totals = String::new();
    for (index, &column) in FIGURES.iter().enumerate() {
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
