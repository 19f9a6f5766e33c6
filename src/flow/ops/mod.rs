//! The tools that export, run and compare flows.

mod compare;
mod flow;

pub fn tools() -> Vec<crate::tools::Tool> {
    [compare::tools(), flow::tools()].concat()
}
