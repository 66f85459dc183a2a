//! The command lines of version 1 still work, and its files still open. That version wrote `stats.tsv`, and it passes
//! these cases and runs these commands, so none of the files may change.

use crate::desk::Desk;

const TABLE: &str = include_str!("stats.tsv");

fn desk(name: &str) -> Desk {
    let desk = Desk::new(name);
    desk.write("cases.jsonl", include_str!("cases.jsonl"));
    desk.write("run.json", include_str!("run.json"));
    desk.write("stats.tsv", TABLE);
    desk
}

#[test]
#[cfg(all(feature = "ir3", feature = "nv50"))]
fn each_command_line_gives_its_output() {
    let desk = desk("released-commands");
    for line in include_str!("commands.txt").lines().filter(|line| !line.starts_with('#')) {
        let printed = desk.call(0, line).0.into_bytes();
        let file = line.split(' ').skip_while(|&word| word != "-o").nth(1);
        assert!(!file.map_or(printed, |name| desk.read(name)).is_empty(), "{line}");
    }
}

#[test]
fn stored_cases_pass() {
    assert_eq!(desk("released-cases").call(0, "check cases.jsonl").0, "8 passed, 0 failed, 0 unsupported\n");
}

#[test]
fn a_stored_table_is_compared_with_a_new_one_in_every_column() {
    let desk = desk("released-table");
    desk.write("today.tsv", desk.call(0, "stats cases.jsonl").0);
    let report = desk.call(0, "stats --compare stats.tsv today.tsv").0;
    let rows = Vec::from_iter(TABLE.lines().map(|row| Vec::from_iter(row.split('\t'))));
    let compiled = Vec::from_iter(rows.iter().filter(|row| row[2] == "ok"));
    assert!(report.contains(&format!("{} shaders compile in both runs", compiled.len())), "{report}");
    for (column, name) in rows[0].iter().enumerate().skip(3) {
        let total: f64 = compiled.iter().map(|row| row[column].parse::<f64>().unwrap()).sum();
        assert!(report.contains(&format!("total {name}: {total:.0} -> ")), "{name}: {report}");
    }
}
