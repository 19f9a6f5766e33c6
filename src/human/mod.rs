//! Where a person steps in: hand-off of a live page, the vault of saved logins, and the links to their pages.

mod handoff;
mod links;
mod listener;
mod vault;
mod visit;

pub use self::{
    handoff::{HandOff, Outcome},
    links::HumanLinks,
    vault::{Vault, stored_key},
    visit::{Visit, visits},
};
