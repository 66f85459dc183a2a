//! Watches a compilation, and checks the IR after every pass and the registers after allocation.

use anyhow::{Context, Result};

use crate::back::machine::Function;
use crate::back::regalloc::{File, checker};
use crate::ir::{Form, Interface, Program, verify};
use crate::passes::Observer;

/// The early passes may be loose, but the last must be strict.
#[derive(Default)]
pub struct Verifier {
    fault: Option<anyhow::Error>,
    /// Why the program has not been strict since some pass.
    loose: Option<anyhow::Error>,
}

impl Verifier {
    /// Whether every program so far was valid, in the loose form at least.
    pub fn is_content(&self) -> bool {
        self.fault.is_none()
    }

    /// The first fault. `last` is the form that the last pass must have left.
    pub fn verdict(self, last: Form) -> Result<()> {
        self.fault.or(self.loose.filter(|_| last == Form::Strict)).map_or(Ok(()), Err)
    }
}

impl Observer for Verifier {
    fn after_pass(&mut self, name: &'static str, interface: &Interface, program: &Program) {
        let check = |form| verify(interface, program, form).with_context(|| format!("bad IR after `{name}`")).err();
        self.loose = check(Form::Strict).map(|fault| self.loose.take().unwrap_or(fault));
        if self.loose.is_some() && self.fault.is_none() {
            self.fault = check(Form::Loose);
        }
    }
}

impl crate::back::Observer for Verifier {
    fn after_allocation(&mut self, function: &Function, files: &[File]) {
        if self.fault.is_none() {
            self.fault = checker::check(function, files).context("bad register allocation").err();
        }
    }
}
