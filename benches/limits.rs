//! How the compiler's time and memory grow, and the worst that an input can do to them. Times are the thread's CPU time.
//!
//!     cargo bench --bench limits -- scaling FOLDER    compares each SHAPE-10k.comp.spv with SHAPE-1k.comp.spv
//!     cargo bench --bench limits -- worst [WORDS]     compiles hostile shaders of up to 1 MiB, on the default budget
//!
//! WORDS, with commas between them, select the rows that have them all.

#[path = "../tests/spirv/assembler.rs"]
mod assembler;
#[path = "../tests/hostile/shapes.rs"]
mod shapes;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::path::Path;
use std::time::Duration;

use cpu_time::ThreadTime;
use kshade::api::Grants;
use kshade::{Compiled, Error, Poll, Request, Source, Target};
use shapes::{SHAPES, Shape};

const FAMILIES: [Target; 3] = [Target::Gfx1010, Target::A630, Target::Nva3];
const MAX_SOURCE_BYTES: usize = 1 << 20;
/// A shape that is refused as quickly as this, far below its largest size, is not tried any smaller.
const QUICK: Duration = Duration::from_millis(10);
const ARENA_BYTES: usize = 512 << 20;
const OUTPUT_BYTES: usize = 64 << 20;

/// Buffers whose pages are all mapped, as a kernel's are.
struct Bench {
    arena: Vec<MaybeUninit<u8>>,
    output: Vec<u8>,
    result: Box<Compiled>,
}

struct Timing {
    outcome: Result<(), Error>,
    whole: Duration,
    /// The longest time without a poll, and the polls before it.
    longest: (Duration, usize),
}

impl Bench {
    /// A compilation polls at the same points each time, so each stretch counts as in its least disturbed run.
    fn time(&mut self, target: Target, bytes: &[u8], grants: Grants, runs: u32) -> Timing {
        let (mut best, mut outcome) = (Vec::new(), Ok(()));
        for _ in 0..runs {
            let marks = RefCell::new(Vec::with_capacity(1 << 16));
            let mark = || marks.borrow_mut().push(ThreadTime::now());
            let poll = || (mark(), false).1;
            let source = Source { bytes, ..Source::default() };
            let request = Request { target, source, grants, poll: Some(Poll::new(&poll)), ..Request::default() };
            mark();
            outcome = kshade::compile(&request, &mut self.arena, &mut self.output, &mut self.result);
            mark();
            let marks = marks.into_inner();
            best.resize(marks.len() - 1, Duration::MAX);
            best.iter_mut()
                .zip(marks.windows(2))
                .for_each(|(best, pair)| *best = pair[1].duration_since(pair[0]).min(*best));
        }
        Timing { outcome, whole: best.iter().sum(), longest: best.into_iter().zip(0..).max().unwrap_or_default() }
    }
}

fn with_scratch() -> Grants {
    Grants { scratch_bytes: u32::MAX, ..Grants::default() }
}

/// The last two columns are the growth of time and arena, over the larger of ten and the growth of the code.
fn scaling(bench: &mut Bench, folder: &Path) {
    println!("shape\ttarget\tsmall_us\tlarge_us\tcode\ttime\tarena\ttime_ratio\tarena_ratio");
    let files = std::fs::read_dir(folder).expect("a folder of shaders").map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> =
        files.filter_map(|file| Some(file.to_str()?.strip_suffix("-1k.comp.spv")?.to_owned())).collect();
    names.sort();
    for (name, target) in names.iter().flat_map(|name| FAMILIES.map(|target| (name, target))) {
        let [small, large] = ["1k", "10k"].map(|size| {
            let source = std::fs::read(folder.join(format!("{name}-{size}.comp.spv"))).expect("both sizes");
            let Timing { outcome, whole, .. } = bench.time(target, &source, with_scratch(), 20);
            let Compiled { summary, statistics, .. } = &*bench.result;
            outcome.map(|()| [summary.code_bytes.into(), whole.as_secs_f64() * 1e6, statistics.arena_bytes.into()])
        });
        match small.and_then(|small| Ok((small, large?))) {
            Ok((small, large)) => {
                let [code, time, arena] = [0, 1, 2].map(|column| large[column] / small[column]);
                let (ratios, times) = ([time, arena].map(|growth| growth / code.max(10.0)), [small[1], large[1]]);
                let growths = format!("{code:.1}\t{time:.1}\t{arena:.1}\t{:.2}\t{:.2}", ratios[0], ratios[1]);
                println!("{name}\t{target:?}\t{:.0}\t{:.0}\t{growths}", times[0], times[1]);
            }
            Err(error) => println!("{name}\t{target:?}\t{}", error.cause),
        }
    }
}

/// The largest count at which a shape stays within the size.
fn largest_count(shape: &Shape) -> u32 {
    let [few, more] = [200, 400].map(|count| (shape.make)(count).len());
    let mut count = ((MAX_SOURCE_BYTES - few) * 200 / (more - few)) as u32;
    while (shape.make)(count).len() > MAX_SOURCE_BYTES {
        count -= count / 16;
    }
    count
}

/// Each shape shrinks until it compiles, since the largest may be refused sooner than one that is just under a limit.
fn worst(bench: &mut Bench, filter: &str) {
    println!("shape\ttarget\tgrants\tcount\tms\tpoll_us\tat_poll\twork\tarena_mib\toutcome");
    let tight = Grants { loop_rounds: 1000, registers: 24, ..with_scratch() };
    let kinds = [("scratch", with_scratch()), ("default", Grants::default()), ("tight", tight)];
    for shape in SHAPES {
        let (mut largest, mut sources) = (None, BTreeMap::new());
        for (target, (kind, grants)) in FAMILIES.into_iter().flat_map(|target| kinds.map(|kind| (target, kind))) {
            let name = format!("{}\t{target:?}\t{kind}", shape.name);
            if !filter.split(',').all(|part| name.contains(part)) {
                continue;
            }
            let largest = *largest.get_or_insert_with(|| largest_count(shape));
            for count in std::iter::successors(Some(largest), |count| (*count > 40).then_some(count / 3)) {
                let source = sources.entry(count).or_insert_with(|| (shape.make)(count));
                let Timing { outcome, whole, longest: (gap, at) } = bench.time(target, source, grants, 2);
                let (statistics, ending) =
                    (bench.result.statistics, outcome.map_or_else(|error| error.cause, |()| "ok"));
                let figures = format!("{at}\t{}\t{}", statistics.work, statistics.arena_bytes >> 20);
                println!("{name}\t{count}\t{}\t{}\t{figures}\t{ending}", whole.as_millis(), gap.as_micros());
                if outcome.is_ok() || whole < QUICK && count < largest / 30 {
                    break;
                }
            }
        }
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let mut bench =
        Bench { arena: vec![MaybeUninit::new(1); ARENA_BYTES], output: vec![1; OUTPUT_BYTES], result: Box::default() };
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["scaling", folder] => scaling(&mut bench, Path::new(folder)),
        ["worst", filter @ ..] => worst(&mut bench, filter.first().unwrap_or(&"")),
        _ => eprintln!("usage: limits scaling FOLDER | limits worst [WORDS]"),
    }
}
