//! Pages that trip browser agents. Each stands for a kind of fault.

mod acting;
mod classics;
mod layout;
mod names;
mod sameness;
mod seeing;
mod settling;
mod stuck;
mod typing;
mod widgets;

use crate::support::Visit;
