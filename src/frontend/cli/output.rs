//! What a command prints, and its exit code.

use std::{
    ffi::OsString,
    fmt::Display,
    io::{self, ErrorKind, Write},
    process::ExitCode,
};

use serde_json::json;

use crate::log;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    WrongCommand = 2,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// For a command line that can't be read.
    pub fn asked_for(args: &[OsString]) -> Self {
        Self { json: args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json") }
    }

    /// The text of a failure goes to stderr, so that no pipe takes it for a result.
    pub fn reply(self, exit: Exit, text: &str) -> ExitCode {
        let text = without_controls(text) + "\n";
        if exit != Exit::Done && !self.json {
            let _ = io::stderr().write_all(text.as_bytes());
        } else if print(text.as_bytes()) != ExitCode::SUCCESS {
            return ExitCode::FAILURE;
        }
        ExitCode::from(exit as u8)
    }

    pub fn error(self, exit: Exit, cause: impl Display) -> ExitCode {
        let text = match self.json {
            true => json!({ "success": false, "error": cause.to_string() }).to_string(),
            false => format!("error: {cause}"),
        };
        self.reply(exit, &text)
    }
}

/// A reader that has had enough, as `head` has, is no failure.
pub fn print(bytes: &[u8]) -> ExitCode {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            log::print(&format!("error: cannot write the result: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A page's text must not control the terminal. These escapes are JSON's too, so JSON keeps its meaning.
fn without_controls(text: &str) -> String {
    let (mut safe, mut characters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '\r' if characters.peek() == Some(&'\n') => safe.push(character),
            '\n' | '\t' => safe.push(character),
            _ if character.is_control() => safe += &format!("\\u{:04x}", u32::from(character)),
            _ => safe.push(character),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_control_is_printed_and_json_keeps_its_meaning(text in r"[\x00-\xa0한]{0,20}") {
            let printed = without_controls(&text).replace("\r\n", "");
            let is_harmless = |character: char| !character.is_control() || "\n\t".contains(character);
            prop_assert!(printed.chars().all(is_harmless));
            prop_assert_eq!(serde_json::from_str::<String>(&without_controls(&json!(text).to_string())).unwrap(), text);
        }
    }
}
