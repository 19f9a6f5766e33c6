//! Why a change to the vault was not made.

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Name,
    NameTaken,
    Domain,
    PublicSuffix,
    Values,
    Full,
    Storage(String),
}
