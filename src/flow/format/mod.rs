//! The flow format: reading and writing its files.

mod document;
mod dropped;
mod includes;
mod model;
mod read;
#[cfg(test)]
mod tests;
mod variables;
mod write;

pub use self::{
    includes::Locate,
    model::*,
    read::is_other_data,
    variables::{Masks, escape, fill},
};
