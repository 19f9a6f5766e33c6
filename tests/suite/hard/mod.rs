//! Pages that trip browser agents. Each stands for a kind of fault.

mod classics;
