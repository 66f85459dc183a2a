//! Makes the number of a `NotGranted` error one that suffices.
//!
//! A grant changes the code: with scratch memory arrays move there, and with few registers values spill. So what a
//! failed compilation asks for is only a guess. The shader is compiled again with it, into no output, until the guess
//! holds.

use crate::api::{Grants, Request};
use crate::arena::{Boxed, Context, Error, ErrorCode, Grant};

/// No chip has more.
const MAX_REGISTERS: u32 = 256;

pub(crate) struct Trial<'r> {
    /// The caller's, with the grant raised.
    pub request: Request<'r>,
    refusal: Error,
    /// The least registers that would do if scratch memory were granted for the spills. More are tried first, so that
    /// one retry is enough.
    registers_with_scratch: Option<u32>,
    needs_scratch: bool,
}

fn amount(grants: &mut Grants, grant: Grant) -> Option<&mut u32> {
    match grant {
        Grant::ScratchBytes => Some(&mut grants.scratch_bytes),
        Grant::SharedBytes => Some(&mut grants.shared_bytes),
        Grant::Registers => Some(&mut grants.registers),
        // These change no code.
        Grant::None | Grant::RawAddresses | Grant::PushConstantBytes | Grant::StackBytes => None,
    }
}

/// After a failed attempt: returns whether to make another with `trial`'s request. If not, the context has the error
/// to report.
#[cold]
#[inline(never)]
pub(crate) fn prepare_trial<'a, 'r>(
    cx: &'a Context<'a>,
    request: &Request<'r>,
    trial: &mut Option<Boxed<'a, Trial<'r>>>,
) -> bool {
    let Some(error) = cx.error() else { return false };
    if trial.is_none() && amount(&mut Grants::default(), error.grant).is_some() {
        *trial = Boxed::new(cx, || Trial {
            request: *request,
            refusal: error,
            registers_with_scratch: None,
            needs_scratch: false,
        })
        .ok();
    }
    let Some(trial) = trial.as_deref_mut() else { return false };
    let grants = &mut trial.request.grants;
    if (trial.refusal.grant, error.grant) == (Grant::Registers, Grant::ScratchBytes) && !trial.needs_scratch {
        let least = *trial.registers_with_scratch.get_or_insert(grants.registers);
        trial.needs_scratch = grants.registers >= MAX_REGISTERS;
        grants.registers = if trial.needs_scratch { least } else { grants.registers + grants.registers / 4 + 1 };
    } else if let Some(granted) = amount(grants, error.grant).filter(|granted| **granted < error.number) {
        *granted = error.number;
    } else {
        // Any other error stands, since no grant would help.
        if matches!(error.code, ErrorCode::OutputTooSmall | ErrorCode::NotGranted) {
            let number = amount(grants, trial.refusal.grant).map_or(0, |granted| *granted);
            cx.replace_error(Some(Error { number, ..trial.refusal }));
        }
        return false;
    }
    cx.replace_error(None);
    true
}
