//! Shortens the server's time limits. A test shortens only those that it is meant to run into.

const DECLARATIONS: [&str; 2] =
    [include_str!("../../../src/timeouts.rs"), include_str!("../../../engines/src/timeouts.rs")];

/// A page counts as busy after three seconds, which is still far more than a loaded machine needs for an answer.
pub const QUICKLY_BUSY: &[(&str, u64)] =
    &[("page_answer", 3000), ("frame_answer", 2000), ("busy_page_wait", 1000), ("blocking_script", 1000)];

/// The environment variables that set these limits, each given by its name and in milliseconds.
pub fn timeout_variables(limits: &[(&str, u64)]) -> Vec<(String, String)> {
    let variable = |(name, millis): &(&str, u64)| {
        let mut lines = DECLARATIONS.iter().flat_map(|source| source.lines());
        assert!(lines.any(|line| line.trim_start().starts_with(&format!("{name} = "))), "no timeout is named {name}");
        (format!("TEST_TIMEOUT_{name}"), millis.to_string())
    };
    limits.iter().map(variable).collect()
}

#[test]
#[should_panic = "no timeout is named answer"]
fn an_unknown_name_is_refused() {
    timeout_variables(&[("answer", 1)]);
}
