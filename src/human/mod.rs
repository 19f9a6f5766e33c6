//! Where a person steps in: hand-off of a live page, the vault of saved logins, and the links to their pages.

mod desk;
mod handoff;
mod listener;
mod vault;
mod visit;

pub use self::{
    desk::Desk,
    handoff::{HandOff, Outcome},
    vault::{Vault, stored_key},
    visit::{Visit, visits},
};
